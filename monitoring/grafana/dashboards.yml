apiVersion: 1

providers:
  - name: aftercall
    type: file
    options:
      path: /etc/grafana/dashboards
