apiVersion: v1
kind: Service
metadata:
  {{- include "aftercall.metadata" (dict "root" .) | nindent 2 }}
spec:
  selector:
    {{- include "aftercall.selector" . | nindent 4 }}
    app.kubernetes.io/component: web
  ports:
    - { name: http, port: 8000, targetPort: http }
