"""A server with the REST interface of TensorFlow Serving, and a page to try it."""
