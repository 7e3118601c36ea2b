"""The Ray Serve application: an HTTP ingress composed with the matcher, the selector and the generator."""
