ARG BASE_IMAGE=python:3.11-slim

FROM ${BASE_IMAGE} AS base
# numba keys its cache by CPU model. Kernels compiled for a generic one are found again on any host.
ENV PATH=/opt/treestep/bin:$PATH \
    NUMBA_CACHE_DIR=/var/cache/treestep \
    NUMBA_CPU_NAME=generic

FROM base AS build
RUN python3 -m venv /opt/treestep
COPY . /src
RUN pip install --no-cache-dir --constraint /src/constraints.txt '/src[postgres]'
RUN python -I -m app.runs.compiling

FROM base
RUN useradd --uid 10001 --create-home treestep && install -d -o treestep -m 700 /data
COPY --from=build /opt/treestep /opt/treestep
# numba reads a cache only where it could also write.
COPY --from=build --chown=10001 /var/cache/treestep /var/cache/treestep
ENV TREESTEP_HOST=0.0.0.0 \
    TREESTEP_PORT=8000 \
    TREESTEP_DATABASE_URL=sqlite:////data/treestep.db
USER 10001
# Jinja keeps compiled templates in a folder of the user's own.
RUN python -I -c "from app.web.templating import load_templates; load_templates()"
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
    CMD ["python", "-c", "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['TREESTEP_PORT'])); c.request('GET', '/healthz'); exit(c.getresponse().status != 200)"]
CMD ["treestep"]
