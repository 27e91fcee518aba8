"""The parameters of the IMU's fusion."""

from pydantic import Field

from mavscout.core.config import Config


class InertialConfig(Config):
    """What the estimator believes of an IMU. It allows for more than a data sheet does: vibration, timing, mounting."""

    enabled: bool = True
    """Whether to use the IMU, if there is one."""
    gyro_noise: float = Field(4e-4, ge=1e-6, le=1)
    """rad/s/sqrt(Hz)."""
    gyro_walk: float = Field(4e-5, ge=1e-8, le=1)
    """Of its bias (rad/s^2/sqrt(Hz))."""
    accelerometer_noise: float = Field(0.01, ge=1e-5, le=10)
    """m/s^2/sqrt(Hz)."""
    accelerometer_walk: float = Field(3e-3, ge=1e-7, le=10)
    """Of its bias (m/s^3/sqrt(Hz))."""
    coast: float = Field(3.0, ge=0, le=60)
    """How long the IMU alone is trusted (s). After that the camera is lost, and a flight ends."""
    window: int = Field(6, ge=2, le=200)
    """How many frames the sliding window holds."""
