"""An HTTP server with the REST interface of TensorFlow Serving, and its web page."""
