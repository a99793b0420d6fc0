# The tables of docs/clients.md, for scripts/write-clients-page.

def is_published($lists): .client.version == $lists[.client.name].version and .server == "5.5";

def harm_rank: . as $harm
  | ["loss", "false-success", "crash", "hang", "disorder", "duplicate", "refused", "leak", "minor"] | index($harm);

def row: "| " + join(" | ") + " |";
def table($headings): ($headings | row), "|" + ($headings | map("---|") | add), (.[] | row);
def escaped: gsub("(?<c>[|<*_`\\[])"; "\\\(.c)");

# A Go pseudo-version ends in a date and a commit, and is too wide for a heading.
def short_version: sub("-0\\.[0-9]{14}-(?<commit>.{7}).*"; "-\(.commit)");

# What the page needs of one report.
def run: {
  client: .client.name, version: .client.version, server, summary,
  judged: [.scenarios[] | select(.verdict != "unsupported") | .id],
  failures: [.scenarios[] | . as $scenario | .checks[] | select(.verdict == "known_failure")
    | {id: $scenario.id, harm: (.harm // $scenario.harm), cause: .known_cause, link: .known_link}]
};

# Groups failures by cause. A bug has the worst harm that it does, and its example shows that harm.
def bugs: group_by(.cause)
  | map(min_by([(.harm | harm_rank), .id]) + {ids: map(.id) | unique})
  | sort_by((.harm | harm_rank), .id);

def description: (.cause | escaped) + if .link then " [#\(.link | split("/") | last)](\(.link))" else "" end;

def bug_section: "\n### \(.client) \(.version)\n",
  (.failures | bugs | map([.harm, description, (.ids | length | tostring), "`\(.id)`"])
   | table(["Harm", "Bug", "Scenarios", "Example"]));

# Of the runs of one version: the servers on which it has the bug.
def servers_with($bug):
  (map(select(any(.failures[]; .cause == $bug.cause)).server) | sort | join(", ")) as $servers
  | if $servers == "" and all(.[]; $bug.ids - .judged == $bug.ids) then "n/a" else $servers end;

def score: "\(.summary.pass) of \(.judged | length) pass, \(.failures | bugs | length) bugs";

# Of the runs of one client. A race is missing from some runs by chance, so it says nothing about a version.
def upgrade_section($races):
  (group_by(.version) | sort_by(.[0].version | [scan("[0-9]+") | tonumber])) as $versions
  | ($versions | map(.[0].version | short_version)) as $names
  | (map(.server) | unique) as $servers
  | "\n### Versions of \(.[0].client)\n",
    ($versions | map(. as $runs | [.[0].version | short_version]
       + ($servers | map(. as $server | first(($runs[] | select(.server == $server) | score), "not run"))))
     | table(["Version"] + ($servers | map("Server " + .)))),
    "",
    (map(.failures[] | select(.cause | IN($races[]) | not)) | bugs
     | map(. as $bug | . + {cells: $versions | map(servers_with($bug))}
       | select(any(.cells[]; . != "n/a" and . != ($servers | join(", "))))
       | [.harm, description] + .cells + ["`\(.id)`"])
     | table(["Harm", "Bug"] + $names + ["Example"]));

def upgrade_sections($lists):
  group_by(.client)[] | select(length > 1) | upgrade_section($lists[.[0].client].races);
