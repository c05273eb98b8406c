# An image with one export in it. From the repository's root:
#   docker build -f deploy/Dockerfile --build-context export=saved_models/mine -t mine deploy
#   docker run --rm -p 127.0.0.1:8500:8500 -p 127.0.0.1:8501:8501 mine
# compose.yaml has the same settings, with their reasons.
FROM --platform=linux/amd64 tensorflow/serving:2.20.0
COPY --from=export . /models/cbsum/
COPY batching.config /etc/cbsum/batching.config
ENV MODEL_NAME=cbsum \
    MALLOC_ARENA_MAX=1 \
    MALLOC_MMAP_THRESHOLD_=1073741824 \
    MALLOC_TRIM_THRESHOLD_=2147483647
CMD ["--enable_batching", \
     "--batching_parameters_file=/etc/cbsum/batching.config", \
     "--rest_api_timeout_in_ms=120000"]
