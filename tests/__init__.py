from cbsum_tf.config.speed_settings import apply_speed_settings

# Tests compare this process's results with the command's. Kernels differ in their rounding, which
# training magnifies, so both need the same settings. This runs before TensorFlow is imported.
apply_speed_settings()
