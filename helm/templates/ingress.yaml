{{- with .Values.ingress }}
{{- if .enabled }}
{{- $host := required "ingress.host is needed" .host }}
{{- $paths := list }}
{{- if .expose.webhooks }}{{ $paths = append $paths "/webhooks" }}{{ end }}
{{- if .expose.api }}{{ $paths = append $paths "/api" }}{{ end }}
{{- if .expose.console }}
{{- $paths = concat $paths (list "/" "/call" "/calls" "/compare" "/deliveries" "/number" "/playbook" "/queue" "/reports" "/rule" "/rules" "/search" "/sign-in" "/sign-out" "/static") }}
{{- end }}
{{- if not $paths }}{{ fail "ingress.expose leaves nothing to route" }}{{ end }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "aftercall.metadata" (dict "root" $) | nindent 2 }}
  {{- with .annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with .tlsSecret }}
  tls:
    - { hosts: [{{ quote $host }}], secretName: {{ quote . }} }
  {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          {{- /* As a prefix, "/" would let /metrics through. */}}
          {{- range $paths }}
          - path: {{ . }}
            pathType: {{ eq . "/" | ternary "Exact" "Prefix" }}
            backend:
              service: { name: {{ include "aftercall.name" $ }}, port: { name: http } }
          {{- end }}
{{- end }}
{{- end }}
