# labelscore on one host. docs/deployment.md says what goes in deploy/.env.
name: labelscore

x-labelscore: &labelscore
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  # Any further setting in .env reaches the containers.
  env_file:
    - path: .env
      required: false
  environment:
    LABELSCORE_DATABASE_URL: postgresql://labelscore:${POSTGRES_PASSWORD:?}@postgres:5432/labelscore
    LABELSCORE_REDIS_URL: redis://:${REDIS_PASSWORD:?}@redis:6379/0
    LABELSCORE_API_TOKEN: ${LABELSCORE_API_TOKEN:?}
  volumes:
    - ${SOURCES:?the folder that events name files in}:/sources:ro
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy
  restart: unless-stopped
  # A worker needs up to 10 s to finish or hand back its jobs.
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  worker:
    <<: *labelscore
    command: [worker, --concurrency, "2", --probe-port, "8001"]
    deploy:
      replicas: 2
    healthcheck:
      test: [CMD, python, -Ic, "import urllib.request as r; r.urlopen('http://127.0.0.1:8001/readyz')"]
      interval: 15s
      timeout: 6s
      start_period: 60s

  web:
    <<: *labelscore
    command: [serve, --host, 0.0.0.0, --port, "8000"]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -Ic, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 15s
      timeout: 6s
      start_period: 60s

  redis:
    image: redis:7-alpine
    # An event that Redis has confirmed is on disk, and is never evicted.
    command:
      - redis-server
      - --appendonly
      - "yes"
      - --appendfsync
      - always
      - --maxmemory
      - 512mb
      - --maxmemory-policy
      - noeviction
      - --requirepass
      - ${REDIS_PASSWORD:?}
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?}
    ports: ["127.0.0.1:6379:6379"]
    volumes: ["redis:/data"]
    restart: unless-stopped
    healthcheck:
      test: [CMD, redis-cli, -e, ping]
      interval: 5s

  postgres:
    image: postgres:15-alpine
    environment:
      POSTGRES_USER: labelscore
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["postgres:/var/lib/postgresql/data"]
    restart: unless-stopped
    healthcheck:
      # Over TCP, since the image's first start runs a passing server on the socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, labelscore]
      interval: 5s

volumes:
  postgres:
  redis:
