{{- $kafka := .Values.kafka }}
{{- $own := dict
  "AFTERCALL_KAFKA_BROKERS" (join "," $kafka.brokers)
  "AFTERCALL_KAFKA_SECURITY_PROTOCOL" $kafka.securityProtocol
  "AFTERCALL_KAFKA_SASL_MECHANISM" $kafka.saslMechanism
  "AFTERCALL_KAFKA_CA_FILE" (empty $kafka.caSecret | ternary "" "/etc/aftercall/kafka/ca.crt")
  "AFTERCALL_PARTITIONS" $kafka.partitions
  "AFTERCALL_PREFIX" .Values.prefix
  "AFTERCALL_DICTIONARY" (empty .Values.dictionary | ternary "" "/etc/aftercall/dictionary/phrases.toml")
}}
{{- range $name, $_ := .Values.settings }}
{{- if regexMatch "(_SECRET|_TOKEN|_PASSWORD|_USERNAME|_API_KEY|_REVIEWERS|_REDIS_URL)$" $name }}
{{- fail (printf "settings.%s would be readable in a ConfigMap: put it in existingSecret" $name) }}
{{- else if hasKey $own $name }}
{{- fail (printf "settings.%s has a value of its own: see kafka, prefix and dictionary" $name) }}
{{- end }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "aftercall.metadata" (dict "root" .) | nindent 2 }}
data:
  {{- range $name, $value := merge $own .Values.settings }}
  {{- /* As JSON, since Helm would write a large number as 1e+06. */}}
  {{ $name }}: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }}
  {{- end }}
{{- with .Values.dictionary }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "aftercall.metadata" (dict "root" $ "suffix" "dictionary") | nindent 2 }}
data:
  phrases.toml: {{ quote . }}
{{- end }}
