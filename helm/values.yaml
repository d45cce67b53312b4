# docs/deploying.md walks through an install.

image:
  # Build the Dockerfile, and push it where your cluster can pull it.
  repository: aftercall
  # Empty: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# A Secret of yours, whose keys are named as the settings are. Each role gets only those it needs.
#   required   AFTERCALL_REDIS_URL, AFTERCALL_SESSION_SECRET,
#              and AFTERCALL_API_TOKEN or AFTERCALL_REVIEWERS or both
#   for SASL   AFTERCALL_KAFKA_USERNAME, AFTERCALL_KAFKA_PASSWORD
#   optional   OPENAI_API_KEY; each provider's secret and API key, such as AFTERCALL_RETELL_SECRET
#              and AFTERCALL_RETELL_API_KEY; AFTERCALL_KAFKA_KEY_PASSWORD; and for outgoing webhooks
#              AFTERCALL_WEBHOOK_URL with AFTERCALL_WEBHOOK_SECRET, or AFTERCALL_WEBHOOK_ENDPOINTS
existingSecret: aftercall

kafka:
  brokers: [kafka:9092]
  # PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL.
  securityProtocol: PLAINTEXT
  # PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, or OAUTHBEARER with settings.AFTERCALL_KAFKA_OAUTH_TOKEN_URL.
  saslMechanism: PLAIN
  # A Secret with the key ca.crt, where the brokers' certificates are not publicly trusted.
  caSecret: ""
  # A Secret with the keys tls.crt and tls.key, where the brokers ask for a client certificate.
  clientCertSecret: ""
  # Fixed when the topics are made. A stage has work for at most this many replicas.
  partitions: 12

# Goes before the names of topics, consumer groups and Redis keys, as in "staging.".
prefix: ""

# Any other setting in docs/configuration.md that is no secret. Every role gets the same.
settings: {}
  # OPENAI_MODEL: gpt-6-luna
  # AFTERCALL_MODEL_DAILY_CAP_USD: 250
  # AFTERCALL_KAFKA_COMPRESSION: gzip
  # The local model is in the image, and on. The quotes keep YAML from reading `off` as false.
  # AFTERCALL_LOCAL_MODEL: "off"

# The text of the files that AFTERCALL_DICTIONARY, AFTERCALL_FIELDS and AFTERCALL_CALLING_EXCEPTIONS
# name, as in --set-file dictionary=phrases.toml
dictionary: ""
fields: ""
callingExceptions: ""

# A Deployment each. A role may have its own `resources`, laid over those below.
# With KEDA, `replicas` is the least that a role runs, and `maxReplicas` the most.
roles:
  web: { replicas: 2 }
  redaction: { replicas: 1, maxReplicas: 6 }
  extraction:
    replicas: 2
    maxReplicas: 12
    # It runs the local model, which can use two cores.
    resources:
      requests: { cpu: "1", memory: 512Mi }
  resolution: { replicas: 1, maxReplicas: 4 }
  aggregation: { replicas: 2, maxReplicas: 6 }
  learning: { replicas: 1 }

# A process uses one or two cores at most, so it needs no CPU limit.
resources:
  requests: { cpu: 250m, memory: 256Mi }
  limits: { memory: 1Gi }

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  seccompProfile: { type: RuntimeDefault }

securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }

serviceAccountName: ""
podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}

# Nodes are drained one pod of a role at a time.
podDisruptionBudget:
  enabled: true

ingress:
  enabled: false
  className: ""
  host: ""
  tlsSecret: ""
  # A webhook body can be 16 MB. ingress-nginx takes 1 MB, unless it is given
  #   nginx.ingress.kubernetes.io/proxy-body-size: 16m
  annotations: {}
  # Only these paths are routed. /metrics and the probes take no credential, and never are.
  expose:
    webhooks: true
    api: false
    console: false

# These two need the Prometheus Operator. `labels` are those that your Prometheus selects by.
serviceMonitor:
  enabled: false
  interval: 15s
  labels: {}

prometheusRule:
  enabled: false
  labels: {}
  # Where your people can read docs/runbook.md. Each alert links to its heading there.
  runbookUrl: docs/runbook.md

# A ConfigMap for Grafana's dashboard sidecar.
dashboard:
  enabled: false
  labels: { grafana_dashboard: "1" }

# Scales each role that has `maxReplicas` by its consumer group's lag. It needs KEDA.
keda:
  enabled: false
  # Waiting messages for each replica.
  lagThreshold: 500
  # Calls that wait for the hosted model are in Redis, and are not lag. To scale extraction on them
  # too, name a Prometheus that scrapes aftercall, such as http://prometheus-operated.monitoring:9090.
  prometheusUrl: ""
  # Calls that wait for the hosted model, for each replica.
  modelQueueThreshold: 200
