{{/* Short enough to leave room for "-aggregation" within 63 characters. */}}
{{- define "aftercall.name" -}}
{{- $name := contains "aftercall" .Release.Name | ternary .Release.Name (printf "%s-aftercall" .Release.Name) }}
{{- $name | trunc 50 | trimSuffix "-" }}
{{- end }}

{{- define "aftercall.selector" -}}
app.kubernetes.io/name: aftercall
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "aftercall.labels" -}}
{{ include "aftercall.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* An object's metadata. Takes `root`, and optionally `suffix` and more `labels`. */}}
{{- define "aftercall.metadata" -}}
name: {{ include "aftercall.name" .root }}{{ with .suffix }}-{{ . }}{{ end }}
namespace: {{ .root.Release.Namespace | quote }}
labels:
  {{- include "aftercall.labels" .root | nindent 2 }}
  {{- with .labels }}{{ toYaml . | nindent 2 }}{{ end }}
{{- end }}

{{/* The keys of the Secret that `role` may read, as `env` entries. */}}
{{- define "aftercall.secrets" -}}
{{- $required := list "AFTERCALL_REDIS_URL" }}
{{- $optional := list }}
{{- if hasPrefix "SASL" .root.Values.kafka.securityProtocol }}
{{- $required = concat $required (list "AFTERCALL_KAFKA_USERNAME" "AFTERCALL_KAFKA_PASSWORD") }}
{{- end }}
{{- if .root.Values.kafka.clientCertSecret }}
{{- $optional = append $optional "AFTERCALL_KAFKA_KEY_PASSWORD" }}
{{- end }}
{{- if eq .role "web" }}
{{- /* Without it each replica would sign its own cookies, and refuse the others'. */}}
{{- $required = append $required "AFTERCALL_SESSION_SECRET" }}
{{- $optional = concat $optional (list "AFTERCALL_API_TOKEN" "AFTERCALL_REVIEWERS") }}
{{- range list "RETELL" "VAPI" "ELEVENLABS" "BLAND" }}
{{- $optional = concat $optional (list (printf "AFTERCALL_%s_SECRET" .) (printf "AFTERCALL_%s_API_KEY" .)) }}
{{- end }}
{{- range list "LIVEKIT" "PIPECAT" "GENERIC" }}
{{- $optional = append $optional (printf "AFTERCALL_%s_SECRET" .) }}
{{- end }}
{{- else if has .role (list "extraction" "learning") }}
{{- $optional = append $optional "OPENAI_API_KEY" }}
{{- end }}
{{- /* Aggregation delivers outgoing webhooks, and the console shows how that goes. */}}
{{- if has .role (list "web" "aggregation") }}
{{- $optional = concat $optional (list "AFTERCALL_WEBHOOK_URL" "AFTERCALL_WEBHOOK_SECRET" "AFTERCALL_WEBHOOK_ENDPOINTS") }}
{{- end }}
{{- range concat $required $optional }}
- name: {{ . }}
  valueFrom:
    secretKeyRef:
      name: {{ $.root.Values.existingSecret | quote }}
      key: {{ . }}
      optional: {{ has . $optional }}
{{- end }}
{{- end }}

{{/* The files that are given as values: each one's name in /etc/aftercall/files, and its text. */}}
{{- define "aftercall.files" -}}
{{- $files := dict }}
{{- with .Values.dictionary }}{{ $_ := set $files "phrases.toml" . }}{{ end }}
{{- with .Values.fields }}{{ $_ := set $files "fields.toml" . }}{{ end }}
{{- with .Values.callingExceptions }}{{ $_ := set $files "calling-exceptions.toml" . }}{{ end }}
{{- with $files }}{{ toJson . }}{{ end }}
{{- end }}
