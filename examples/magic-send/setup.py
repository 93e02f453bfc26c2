from setuptools import setup

setup(
    name="formers",
    packages=["formers"],
    extras_require={"paddlefleet": ["paddlefleet==0.4.0.dev20260702+4169dcea259"]},
)
