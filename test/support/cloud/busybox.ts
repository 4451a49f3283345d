import { readFileSync } from "node:fs";
import { peer } from "../peers.js";

export const busybox = peer("a static BusyBox in TEST_BUSYBOX", () => process.env.TEST_BUSYBOX);

/** The files of an image with no Python, Node, bash, tar or C library. */
export const busyboxImage = (prefix = "") => ({
  [`${prefix}busybox`]: readFileSync(process.env.TEST_BUSYBOX),
  [`${prefix}Dockerfile`]: `FROM scratch
COPY --chmod=755 busybox /bin/busybox
RUN ["/bin/busybox", "--install", "-s", "/bin"]
RUN mkdir -m 777 /work /tmp && printf 'root:x:0:0::/:/bin/sh\\nagent:x:1000:1000::/work:/bin/sh\\n' >/etc/passwd && rm /bin/tar
WORKDIR /work
`,
});
