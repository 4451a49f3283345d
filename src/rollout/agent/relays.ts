// One small server in three languages, since a task's image may have any of them, or only one. It listens on the
// sandbox's loopback, prints its port, and then carries each connection over its own stdin and stdout as lines of
// `ID HEX`. A line with no bytes closes the connection.

const NODE = `
const sockets = new Map();
let count = 0;
const server = require("net").createServer((socket) => {
  const id = String(++count);
  sockets.set(id, socket);
  socket.on("data", (bytes) => console.log(id + " " + bytes.toString("hex"))).on("error", () => {});
  socket.on("close", () => sockets.delete(id) && console.log(id + " "));
}).listen(0, "127.0.0.1", () => console.log(String(server.address().port)));
require("readline").createInterface({ input: process.stdin }).on("close", () => process.exit()).on("line", (line) => {
  const [id, hex] = line.split(" ");
  if (sockets.has(id)) hex ? sockets.get(id).write(hex, "hex") : sockets.get(id).end();
});
`.trim();

const PYTHON = `
import contextlib, itertools, socket, sys, threading
sockets, lock = {}, threading.Lock()
def say(line: str) -> None:
    with lock: print(line, flush=True)
def carry(name: str, client: socket.socket) -> None:
    with client, contextlib.suppress(OSError):
        for data in iter(lambda: client.recv(65536), b""): say(name + " " + data.hex())
    del sockets[name]
    say(name + " ")
def accept() -> None:
    for name in map(str, itertools.count()):
        sockets[name] = server.accept()[0]
        threading.Thread(target=carry, args=(name, sockets[name]), daemon=True).start()
server = socket.socket()
server.bind(("127.0.0.1", 0))
server.listen(128)
say(str(server.getsockname()[1]))
threading.Thread(target=accept, daemon=True).start()
for line in sys.stdin:
    name, _, data = line.strip().partition(" ")
    with contextlib.suppress(OSError, KeyError):
        sockets[name].sendall(bytes.fromhex(data)) if data else sockets[name].shutdown(socket.SHUT_RDWR)
`.trim();

/** Only modules of `perl-base`, which every Debian and Ubuntu image has. */
const PERL = String.raw`
use IO::Select; use IO::Socket::INET;
$| = 1; $SIG{PIPE} = "IGNORE";
my $server = IO::Socket::INET->new(LocalAddr => "127.0.0.1", Listen => 128) or die $!;
my $watched = IO::Select->new($server, \*STDIN);
my (%sockets, %ids, $count, $input);
print $server->sockport, "\n";
while (my @ready = $watched->can_read) {
  for my $handle (@ready) {
    if ($handle == $server) {
      my $client = $server->accept or next;
      $sockets{$ids{$client} = ++$count} = $client;
      $watched->add($client);
    } elsif ($handle == \*STDIN) {
      sysread(STDIN, $input, 65536, length $input) or exit;
      while ($input =~ s/^(\d+) (\w*)\n//) {
        my $client = $sockets{$1} or next;
        length $2 ? print $client pack("H*", $2) : shutdown($client, 2);
      }
    } else {
      my $size = sysread($handle, my $bytes, 65536);
      print "$ids{$handle} ", $size ? unpack("H*", $bytes) : "", "\n";
      next if $size;
      $watched->remove($handle);
      close delete $sockets{delete $ids{$handle}};
    }
  }
}
`.trim();

export const RELAYS = {
  perl: ["perl", "-e", PERL],
  python3: ["python3", "-c", PYTHON],
  node: ["node", "-e", NODE],
} satisfies Record<string, string[]>;
