# The same files as hack/image packs. The tests cover that staging step, but not this file.
FROM condaforge/miniforge3 AS build
WORKDIR /source
COPY hack/setup hack/environment.yml hack/requirements.txt hack/
RUN bash -c 'source hack/setup'
COPY . .
RUN hack/image --stage /staged

FROM scratch
COPY --from=build /staged /
ENV PATH=/usr/bin
USER 65532:65532
ENTRYPOINT ["/usr/bin/kafka-retention"]
