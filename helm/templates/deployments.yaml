{{- $name := include "aftercall.name" . }}
{{- $modelTimeout := .Values.settings.AFTERCALL_MODEL_TIMEOUT_S | default 30 | float64 | ceil | int }}
{{- range $role, $own := .Values.roles }}
{{- with $ }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "aftercall.metadata" (dict "root" . "suffix" $role) | nindent 2 }}
spec:
  {{- if not (and .Values.keda.enabled $own.maxReplicas) }}
  replicas: {{ $own.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels:
      {{- include "aftercall.selector" . | nindent 6 }}
      app.kubernetes.io/component: {{ $role }}
  template:
    metadata:
      labels:
        {{- include "aftercall.labels" . | nindent 8 }}
        app.kubernetes.io/component: {{ $role }}
        {{- with .Values.podLabels }}{{ toYaml . | nindent 8 }}{{ end }}
      annotations:
        checksum/settings: {{ include (print .Template.BasePath "/settings.yaml") . | sha256sum | quote }}
        {{- with .Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      # A Service called aftercall would give every pod variables that look like our settings.
      enableServiceLinks: false
      automountServiceAccountToken: false
      # Model requests in flight are waited for, and then the last offsets are committed.
      terminationGracePeriodSeconds: {{ add $modelTimeout 45 }}
      securityContext: {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- range $field := list "serviceAccountName" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $field }}
      {{ $field }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "aftercall.selector" . | nindent 14 }}
              app.kubernetes.io/component: {{ $role }}
      containers:
        - name: aftercall
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [serve, --host, 0.0.0.0, --port, "8000", --only, {{ $role }}]
          ports:
            - { name: http, containerPort: 8000 }
          envFrom:
            - configMapRef: { name: {{ $name }} }
          env:
            {{- include "aftercall.secrets" (dict "root" . "role" $role) | trim | nindent 12 }}
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 60
          # It asks nothing of Kafka or Redis, since a restart mends neither.
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            # A webhook needs only Kafka, and must still be taken while Redis is away.
            httpGet: { path: {{ eq $role "web" | ternary "/readyz?for=webhooks" "/readyz" | quote }}, port: http }
            periodSeconds: 5
            timeoutSeconds: 4
          {{- if eq $role "web" }}
          lifecycle:
            # Time for the ingress to stop sending here. Most providers never retry a webhook.
            preStop:
              exec: { command: [sleep, "10"] }
          {{- end }}
          resources:
            {{- mergeOverwrite (deepCopy .Values.resources) ($own.resources | default dict) | toYaml | nindent 12 }}
          securityContext: {{- toYaml .Values.securityContext | nindent 12 }}
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
            {{- if .Values.kafka.caSecret }}
            - { name: kafka-ca, mountPath: /etc/aftercall/kafka, readOnly: true }
            {{- end }}
            {{- if .Values.kafka.clientCertSecret }}
            - { name: kafka-client, mountPath: /etc/aftercall/kafka-client, readOnly: true }
            {{- end }}
            {{- if include "aftercall.files" . }}
            - { name: files, mountPath: /etc/aftercall/files, readOnly: true }
            {{- end }}
      volumes:
        # The working folder. On Kafka, nothing in it needs to last.
        - { name: data, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
        {{- with .Values.kafka.caSecret }}
        - name: kafka-ca
          secret:
            secretName: {{ quote . }}
            items: [{ key: ca.crt, path: ca.crt }]
        {{- end }}
        {{- with .Values.kafka.clientCertSecret }}
        - name: kafka-client
          secret: { secretName: {{ quote . }} }
        {{- end }}
        {{- if include "aftercall.files" . }}
        - name: files
          configMap: { name: {{ $name }}-files }
        {{- end }}
{{- end }}
{{- end }}
