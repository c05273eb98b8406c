# An image with one export in it. From the repository's root:
#   docker build -f deploy/Dockerfile --build-context export=saved_models/mine -t mine deploy
#   docker run --rm -p 127.0.0.1:8501:8501 mine
FROM tensorflow/serving:2.20.0
COPY --from=export . /models/cbsum/
COPY batching.config /etc/cbsum/batching.config
ENV MODEL_NAME=cbsum
CMD ["--enable_batching", "--batching_parameters_file=/etc/cbsum/batching.config"]
