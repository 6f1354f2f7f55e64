# weftd for the CPU. From the top of the source tree:
#   docker build -f etc/kserve/Dockerfile -t weftd:0.1.0 .

FROM debian:bookworm-slim AS build
COPY . /src
WORKDIR /src
SHELL ["/bin/bash", "-c"]
RUN source scripts/common.sh && \
    install_build_packages && \
    configure_build build --without-cuda && \
    build build && \
    make -C build install-strip DESTDIR=/stage

FROM debian:bookworm-slim
RUN apt-get update && \
    apt-get install -y --no-install-recommends \
        libarchive13 libgnutls30 libinih1 libjansson4 libkissfft-float131 libmicrohttpd12 \
        libopenblas0-pthread libpcre2-8-0 libprotobuf-c1 libsndfile1 libsoxr0 libutf8proc2 zlib1g && \
    rm -rf /var/lib/apt/lists/*
COPY --from=build /stage/usr/local /usr/local
RUN ldconfig
USER 1000:1000
EXPOSE 8080
ENTRYPOINT ["weftd"]
CMD ["--config=/mnt/models/weftd.ini", "--set=listen=0.0.0.0:8080"]
