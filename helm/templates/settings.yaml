{{- $kafka := .Values.kafka }}
{{- $own := dict
  "AFTERCALL_KAFKA_BROKERS" (join "," $kafka.brokers)
  "AFTERCALL_KAFKA_SECURITY_PROTOCOL" $kafka.securityProtocol
  "AFTERCALL_KAFKA_SASL_MECHANISM" $kafka.saslMechanism
  "AFTERCALL_KAFKA_CA_FILE" (empty $kafka.caSecret | ternary "" "/etc/aftercall/kafka/ca.crt")
  "AFTERCALL_KAFKA_CERT_FILE" (empty $kafka.clientCertSecret | ternary "" "/etc/aftercall/kafka-client/tls.crt")
  "AFTERCALL_KAFKA_KEY_FILE" (empty $kafka.clientCertSecret | ternary "" "/etc/aftercall/kafka-client/tls.key")
  "AFTERCALL_PARTITIONS" $kafka.partitions
  "AFTERCALL_PREFIX" .Values.prefix
  "AFTERCALL_DICTIONARY" (empty .Values.dictionary | ternary "" "/etc/aftercall/files/phrases.toml")
  "AFTERCALL_FIELDS" (empty .Values.fields | ternary "" "/etc/aftercall/files/fields.toml")
  "AFTERCALL_CALLING_EXCEPTIONS" (empty .Values.callingExceptions | ternary "" "/etc/aftercall/files/calling-exceptions.toml")
}}
{{- range $name, $_ := .Values.settings }}
{{- if regexMatch "(_SECRET|_TOKEN|_PASSWORD|_USERNAME|_API_KEY|_REVIEWERS|_REDIS_URL|_WEBHOOK_URL|_WEBHOOK_ENDPOINTS)$" $name }}
{{- fail (printf "settings.%s would be readable in a ConfigMap: put it in existingSecret" $name) }}
{{- else if hasKey $own $name }}
{{- fail (printf "settings.%s has a value of its own: see values.yaml" $name) }}
{{- end }}
{{- end }}
{{- if and (eq $kafka.saslMechanism "OAUTHBEARER") (not .Values.settings.AFTERCALL_KAFKA_OAUTH_TOKEN_URL) }}
{{- fail "OAUTHBEARER needs settings.AFTERCALL_KAFKA_OAUTH_TOKEN_URL" }}
{{- end }}
{{- if kindIs "bool" .Values.settings.AFTERCALL_LOCAL_MODEL }}
{{- fail "settings.AFTERCALL_LOCAL_MODEL: write \"off\" in quotes, or leave it out" }}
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
{{- with include "aftercall.files" . }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "aftercall.metadata" (dict "root" $ "suffix" "files") | nindent 2 }}
data: {{ . }}
{{- end }}
