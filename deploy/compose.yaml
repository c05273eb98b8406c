# Serves a folder of versions, and picks up new ones:
#   CBSUM_EXPORT=$PWD/saved_models/mine docker compose -f deploy/compose.yaml up
services:
  cbsum:
    image: tensorflow/serving:2.20.0
    platform: linux/amd64 # the image has no other, and needs AVX
    command:
      - --enable_batching
      - --batching_parameters_file=/etc/cbsum/batching.config
      - --rest_api_timeout_in_ms=120000 # as long as the client waits; the default is 30 seconds
    environment:
      MODEL_NAME: cbsum
      # Without these, glibc returns each large tensor to the kernel, to be faulted in again.
      MALLOC_ARENA_MAX: "1"
      MALLOC_MMAP_THRESHOLD_: "1073741824"
      MALLOC_TRIM_THRESHOLD_: "2147483647"
    ports:
      - 127.0.0.1:8500:8500 # gRPC
      - 127.0.0.1:8501:8501 # REST
    volumes:
      - ${CBSUM_EXPORT:?set it to the absolute path of an export}:/models/cbsum:ro
      - ./batching.config:/etc/cbsum/batching.config:ro
