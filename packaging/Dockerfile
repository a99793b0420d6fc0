# `rmqconform serve` in a container; docs/install.md has the commands. Build it from the project's root.
FROM debian:12-slim AS build
COPY . /source
WORKDIR /source
RUN packaging/ci build /program

FROM debian:12-slim
COPY --from=build /program/rmqconform /usr/bin/rmqconform
USER nobody
EXPOSE 9876 10909 10911 8081 8079
# The control API can be reached from outside the container, so it needs RMQCONFORM_TOKEN.
ENTRYPOINT ["rmqconform", "serve", "--listen", "0.0.0.0", "--advertise", "127.0.0.1", "--control", "0.0.0.0:8079"]
