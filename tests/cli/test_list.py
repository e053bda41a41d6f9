import json

import verdictgym as vg


def test_each_environment_has_a_line_with_its_tags(cli):
    done = cli("list")
    lines = dict(line.partition(" ")[::2] for line in done.stdout.splitlines())
    assert (done.returncode, done.stderr) == (0, "")
    assert {"math/Algebra-v0", "games/Wordle-v0", "sql/Query-v0"} <= set(lines)
    assert lines["math/Algebra-v0"] == ""
    assert lines["math/Dataset-v0"].strip() == "needs-data"


def test_json_gives_the_id_domain_and_tags_of_one_domain(cli):
    listed = json.loads(cli("list", "--domain", "math", "--json").stdout)
    assert [entry["id"] for entry in listed] == [spec.id for spec in vg.list_envs("math")]
    assert {"id": "math/Dataset-v0", "domain": "math", "tags": ["needs-data"]} in listed
