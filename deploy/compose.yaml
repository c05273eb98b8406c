# Serves a folder of versions, and picks up new ones:
#   CBSUM_EXPORT=$PWD/saved_models/mine docker compose -f deploy/compose.yaml up
services:
  cbsum:
    image: tensorflow/serving:2.20.0
    command: [--enable_batching, --batching_parameters_file=/etc/cbsum/batching.config]
    environment:
      MODEL_NAME: cbsum
    ports:
      - 127.0.0.1:8501:8501
    volumes:
      - ${CBSUM_EXPORT:?set it to the absolute path of an export}:/models/cbsum:ro
      - ./batching.config:/etc/cbsum/batching.config:ro
