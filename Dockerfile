ARG PYTHON_IMAGE=python:3.11.14-slim-bookworm

FROM ${PYTHON_IMAGE} AS build
# Faust has no wheel for Linux on Arm, so there it is compiled.
RUN if [ "$(uname -m)" != x86_64 ]; then \
      apt-get update && apt-get install --yes --no-install-recommends gcc libc6-dev; \
    fi
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_PYTHON=/opt/aftercall/bin/python
WORKDIR /src

# The dependencies come first, so that a change to the code reuses their layer.
COPY pyproject.toml constraints.txt ./
RUN python -m venv --without-pip /opt/aftercall \
 && python -c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')" > requirements.txt \
 && pip install --constraint constraints.txt --requirement requirements.txt
COPY . .
RUN pip install --no-deps .
# The local model's base, so that a container never needs the hub.
RUN XDG_CACHE_HOME=/opt/aftercall/cache /opt/aftercall/bin/aftercall model fetch

FROM ${PYTHON_IMAGE}
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /data aftercall \
 && install --directory --owner aftercall --group aftercall /data
COPY --from=build /opt/aftercall /opt/aftercall
ENV PATH=/opt/aftercall/bin:$PATH PYTHONUNBUFFERED=1 XDG_CACHE_HOME=/opt/aftercall/cache
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
# Without Kafka, the embedded store is kept under here.
WORKDIR /data
EXPOSE 8000
ENTRYPOINT ["aftercall"]
CMD ["serve", "--host", "0.0.0.0"]
