# From the project's root:
#   docker build -f cluster/Dockerfile -t ngm:cpu .
#   docker build -f cluster/Dockerfile -t ngm:gpu --build-arg BASE=rayproject/ray:2.61.0-py314-gpu \
#       --build-arg EXTRAS='[vllm]' .
ARG BASE=rayproject/ray:2.61.0-py314
FROM ${BASE}
ARG EXTRAS=""

COPY --chown=ray pyproject.toml README.md LICENSE /tmp/ngm/
COPY --chown=ray ngm_core /tmp/ngm/ngm_core
COPY --chown=ray jobs /tmp/ngm/jobs
COPY --chown=ray serve_app /tmp/ngm/serve_app
RUN pip install --no-cache-dir "/tmp/ngm${EXTRAS}" "ray==2.61.0" && rm -r /tmp/ngm

ENV RAY_USAGE_STATS_ENABLED=0 \
    RAY_USAGE_STATS_REPORT_URL=disabled:// \
    VLLM_NO_USAGE_STATS=1 \
    RAY_SERVE_THROUGHPUT_OPTIMIZED=1 \
    RAY_SERVE_ENABLE_DIRECT_INGRESS=0

# With this file in its home, Ray does not ask the clouds' metadata addresses about the machine.
# The embedder is downloaded and converted now, and not by every new node.
RUN echo '{}' > ~/ray_bootstrap_config.yaml \
    && python -c "from ngm_core import select_passages; select_passages('Ready?', ['Ready.'])"
