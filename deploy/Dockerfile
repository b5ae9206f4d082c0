# From the repository's root: docker build -f deploy/Dockerfile -t labelscore .
FROM python:3.11-slim-bookworm AS build
WORKDIR /src
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY labelscore labelscore
COPY schemas schemas
COPY tasks tasks
COPY worker worker
RUN python -m venv /opt/labelscore \
 && /opt/labelscore/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim-bookworm
# tini reaps the children of a pool that was killed.
RUN apt-get update \
 && apt-get install -y --no-install-recommends tini \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --user-group --create-home --home-dir /var/lib/labelscore labelscore \
 && mkdir /sources
COPY --from=build /opt/labelscore /opt/labelscore
ENV PATH=/opt/labelscore/bin:$PATH \
    LABELSCORE_HOME=/var/lib/labelscore \
    LABELSCORE_SOURCE_ROOT=/sources
USER 10001:10001
WORKDIR /sources
ENTRYPOINT ["tini", "--", "labelscore"]
CMD ["worker"]
