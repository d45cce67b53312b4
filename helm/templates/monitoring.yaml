{{- if .Values.serviceMonitor.enabled }}
{{- $labels := dict "app.kubernetes.io/component" "metrics" }}
apiVersion: v1
kind: Service
metadata:
  {{- include "aftercall.metadata" (dict "root" . "suffix" "metrics" "labels" $labels) | nindent 2 }}
spec:
  clusterIP: None
  # A pod that is not ready is the one whose metrics matter.
  publishNotReadyAddresses: true
  selector: {{- include "aftercall.selector" . | nindent 4 }}
  ports:
    - { name: http, port: 8000, targetPort: http }
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "aftercall.metadata" (dict "root" . "labels" .Values.serviceMonitor.labels) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "aftercall.selector" . | nindent 6 }}
      {{- toYaml $labels | nindent 6 }}
  podTargetLabels: [app.kubernetes.io/component]
  endpoints:
    - { port: http, path: /metrics, interval: {{ .Values.serviceMonitor.interval }} }
{{- end }}

{{- /* files/ holds links into monitoring/, so that compose and the chart share one copy. */}}
{{- if .Values.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "aftercall.metadata" (dict "root" . "labels" .Values.prometheusRule.labels) | nindent 2 }}
spec:
  {{- .Files.Get "files/alerts.yml" | replace "docs/runbook.md" .Values.prometheusRule.runbookUrl | nindent 2 }}
{{- end }}

{{- if .Values.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "aftercall.metadata" (dict "root" . "suffix" "dashboard" "labels" .Values.dashboard.labels) | nindent 2 }}
data:
  aftercall.json: |
    {{- .Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
