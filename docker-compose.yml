# aftercall on Kafka and Valkey, with Prometheus and Grafana. See docs/deploying.md.
#
#   docker compose up --build --wait
#   docker compose --profile rehearsal up --build --wait    # the same, fed with invented calls
#   docker compose exec aftercall cat .env                  # the console's password, the API token
#   docker compose exec aftercall aftercall doctor
#
# The image holds the local model. Any setting in your .env reaches the containers.
name: aftercall

x-service: &service
  restart: unless-stopped
  security_opt: [no-new-privileges:true]
  logging:
    driver: local # It rotates; the default driver does not.

x-check: &check
  interval: 10s
  timeout: 10s
  retries: 6
  start_period: 60s

x-aftercall: &aftercall
  <<: *service
  build: .
  init: true
  read_only: true
  cap_drop: [ALL]
  tmpfs: [/tmp]
  volumes: [aftercall:/data]
  env_file:
    - path: .env
      required: false
  environment:
    AFTERCALL_KAFKA_BROKERS: kafka:19092
    AFTERCALL_REDIS_URL: redis://valkey:6379/0
    # A .env written for `aftercall serve` may allow them; in a container, serve would refuse.
    AFTERCALL_ALLOW_UNSIGNED_WEBHOOKS: "false"

services:
  # Random credentials, made once. A default one would be public the day a tunnel is opened for
  # webhooks. aftercall reads them from its working folder, and your own .env outranks them.
  credentials:
    <<: *aftercall
    restart: "no"
    entrypoint: [python, -c]
    command:
      - |
        import os, pathlib, secrets
        os.umask(0o077)
        if not (file := pathlib.Path(".env")).exists():
            file.write_text(
                f"AFTERCALL_REVIEWERS=reviewer={secrets.token_hex(12)}\n"
                f"AFTERCALL_API_TOKEN={secrets.token_hex(24)}\n"
                f"AFTERCALL_SESSION_SECRET={secrets.token_hex(32)}\n"
            )

  aftercall:
    <<: *aftercall
    command: [serve, --host, 0.0.0.0, --port, "8000"]
    ports: ["127.0.0.1:8000:8000"]
    # So that AFTERCALL_WEBHOOK_URL or OPENAI_BASE_URL can name a server on this machine.
    extra_hosts: ["host.docker.internal:host-gateway"]
    # Model requests in flight are waited for.
    stop_grace_period: 75s
    depends_on:
      credentials: { condition: service_completed_successfully }
      kafka: { condition: service_healthy }
      valkey: { condition: service_healthy }
    healthcheck:
      <<: *check
      test:
        - CMD
        - python
        - -c
        - import urllib.request; urllib.request.urlopen("http://127.0.0.1:8000/readyz")

  rehearsal:
    <<: *aftercall
    profiles: [rehearsal]
    restart: "no"
    # Two hours of calls.
    command: [rehearse, --send, --count, "36000", --rate, "5"]
    depends_on:
      aftercall: { condition: service_healthy }

  kafka:
    <<: *service
    image: apache/kafka:4.1.1
    ports: ["127.0.0.1:9092:9092"]
    volumes: [kafka:/var/lib/kafka/data]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: CONTAINERS
      KAFKA_LISTENERS: CONTAINERS://:19092,HOST://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: CONTAINERS://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: CONTAINERS:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      # The image's default is under /tmp, outside the volume.
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      # A topic made by its first reader would lack the retention that aftercall gives it.
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      # With no second replica, only the disk stands between an accepted call and a power cut.
      KAFKA_LOG_FLUSH_INTERVAL_MESSAGES: 1
    stop_grace_period: 30s
    healthcheck:
      <<: *check
      interval: 20s # Each check starts a JVM.
      timeout: 20s
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:19092"]

  valkey:
    <<: *service
    image: valkey/valkey:9.1.2-alpine
    command: [valkey-server, --appendonly, "yes", --maxmemory-policy, noeviction]
    volumes: [valkey:/data]
    healthcheck:
      <<: *check
      test: [CMD-SHELL, valkey-cli ping | grep -q PONG]

  prometheus:
    <<: *service
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./monitoring/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./monitoring/alerts.yml:/etc/prometheus/alerts.yml:ro
      - prometheus:/prometheus
    healthcheck:
      <<: *check
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]

  grafana:
    <<: *service
    image: grafana/grafana:12.3.1
    ports: ["127.0.0.1:3000:3000"]
    environment:
      # Anyone on this machine may look. There is no account, and so no default password.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/aftercall.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    volumes:
      - ./monitoring/dashboard.json:/etc/grafana/dashboards/aftercall.json:ro
      - ./monitoring/grafana/dashboards.yml:/etc/grafana/provisioning/dashboards/aftercall.yml:ro
      - ./monitoring/grafana/datasources.yml:/etc/grafana/provisioning/datasources/aftercall.yml:ro
      - grafana:/var/lib/grafana
    depends_on:
      prometheus: { condition: service_healthy }
    healthcheck:
      <<: *check
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]

volumes:
  aftercall:
  kafka:
  valkey:
  prometheus:
  grafana:
