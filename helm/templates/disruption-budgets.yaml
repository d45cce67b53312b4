{{- if .Values.podDisruptionBudget.enabled }}
{{- range $role, $_ := .Values.roles }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "aftercall.metadata" (dict "root" $ "suffix" $role) | nindent 2 }}
spec:
  maxUnavailable: 1
  # While Kafka is away no pod is ready, and that must not stop a node from being drained.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "aftercall.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $role }}
{{- end }}
{{- end }}
