{{- if .Values.keda.enabled }}
{{- $name := include "aftercall.name" . }}
{{- $kafka := .Values.kafka }}
{{- $signsIn := hasPrefix "SASL" $kafka.securityProtocol }}
{{- $mechanisms := dict "PLAIN" "plaintext" "SCRAM-SHA-256" "scram_sha256" "SCRAM-SHA-512" "scram_sha512" "OAUTHBEARER" "oauthbearer" }}
{{- $authenticates := or $signsIn $kafka.caSecret $kafka.clientCertSecret }}
{{- $topics := dict "redaction" "calls.ended" "extraction" "calls.redacted" "resolution" "calls.extracted" "aggregation" "calls.resolved" }}
{{- if $authenticates }}
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  {{- include "aftercall.metadata" (dict "root" .) | nindent 2 }}
spec:
  secretTargetRef:
    {{- if $signsIn }}
    - { parameter: username, name: {{ quote .Values.existingSecret }}, key: AFTERCALL_KAFKA_USERNAME }
    - { parameter: password, name: {{ quote .Values.existingSecret }}, key: AFTERCALL_KAFKA_PASSWORD }
    {{- end }}
    {{- with $kafka.caSecret }}
    - { parameter: ca, name: {{ quote . }}, key: ca.crt }
    {{- end }}
    {{- with $kafka.clientCertSecret }}
    - { parameter: cert, name: {{ quote . }}, key: tls.crt }
    - { parameter: key, name: {{ quote . }}, key: tls.key }
    {{- end }}
  {{- if and $signsIn (eq $kafka.saslMechanism "OAUTHBEARER") }}
  configMapTargetRef:
    {{- range $parameter, $key := dict "oauthTokenEndpointUri" "TOKEN_URL" "scopes" "SCOPE" "oauthExtensions" "EXTENSIONS" }}
    {{- if get $.Values.settings (print "AFTERCALL_KAFKA_OAUTH_" $key) }}
    - { parameter: {{ $parameter }}, name: {{ $name }}, key: AFTERCALL_KAFKA_OAUTH_{{ $key }} }
    {{- end }}
    {{- end }}
  {{- end }}
{{- end }}
{{- range $role, $own := .Values.roles }}
{{- if $own.maxReplicas }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  {{- include "aftercall.metadata" (dict "root" $ "suffix" $role) | nindent 2 }}
spec:
  scaleTargetRef: { name: {{ $name }}-{{ $role }} }
  # Never none: aggregation releases parked calls by the clock, and lag would not wake it.
  minReplicaCount: {{ max 1 $own.replicas }}
  maxReplicaCount: {{ max $own.replicas $own.maxReplicas }}
  triggers:
    - type: kafka
      metadata:
        bootstrapServers: {{ join "," $kafka.brokers | quote }}
        consumerGroup: "{{ $.Values.prefix }}aftercall-{{ $role }}"
        topic: "{{ $.Values.prefix }}{{ get $topics $role }}"
        lagThreshold: {{ int $.Values.keda.lagThreshold | quote }}
        offsetResetPolicy: earliest
        # KEDA's default, 1.0.0, is older than any protocol that Kafka 4 promises to speak.
        version: 2.8.0
        tls: {{ hasSuffix "SSL" $kafka.securityProtocol | ternary "enable" "disable" }}
        {{- if $signsIn }}
        sasl: {{ get $mechanisms $kafka.saslMechanism }}
        {{- end }}
      {{- if $authenticates }}
      authenticationRef: { name: {{ $name }} }
      {{- end }}
    {{- if and (eq $role "extraction") $.Values.keda.prometheusUrl }}
    - type: prometheus
      metadata:
        serverAddress: {{ quote $.Values.keda.prometheusUrl }}
        # Every replica reports the whole queue.
        query: max(aftercall_model_queue_calls{namespace="{{ $.Release.Namespace }}"})
        threshold: {{ int $.Values.keda.modelQueueThreshold | quote }}
    {{- end }}
{{- end }}
{{- end }}
{{- end }}
