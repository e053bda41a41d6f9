import re
import socket
import tracemalloc

import pytest

import verdictgym as vg
from verdictgym.tasks.web.admin_tables import TABLES
from verdictgym.tasks.web.wiki import KINDS
from web_play import SITES, Surfer


@pytest.mark.parametrize("env_id", SITES)
@pytest.mark.parametrize("difficulty", [0, 0.5, 1])
def test_the_oracle_wins_with_turns_to_spare_using_only_what_it_was_shown(env_id, difficulty):
    env = vg.make(env_id, difficulty=difficulty, reward="dense")
    for seed in range(8):
        seen, info = env.reset(seed=seed)
        shown, total = seen, 0
        while "success" not in info:
            move = env.oracle_move()
            if target := re.match(r"(?:click|type) (\[\d+\])", move):
                assert f"\t{target[1]} " in seen or f"\n{target[1]} " in seen
            if target := re.fullmatch(r"goto \[(.*)\]", move):
                assert target[1].rpartition("/")[2].replace("_", " ") in shown
            seen, reward, _, _, info = env.step(move)
            assert info["valid"]
            shown, total = shown + seen, total + reward
        assert info["success"]
        assert total == pytest.approx(2)
        assert env.turn <= 0.75 * env.max_turns


@pytest.mark.parametrize("env_id", SITES)
def test_the_text_browser_opens_no_socket_and_an_episode_is_small(env_id, monkeypatch):
    monkeypatch.setattr(socket, "socket", None)
    Surfer(env_id).follow_oracle()
    tracemalloc.start()
    user = Surfer(env_id, difficulty=1)
    user.follow_oracle()
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 1_000_000
    assert not user.env.blocking
    assert user.env.fork().task is user.env.task


def add(user, variant, quantity):
    user.do(f"goto [/product/{variant.product}]")
    user.pick("radio", variant.color)
    user.pick("option", variant.size)
    assert "Added" in user.type("Quantity", quantity, enter=1)


def check_out(user, **changed):
    task = user.env.task
    values = dict(zip(("Name", "Street", "City", "Postcode"), task.address, strict=True))
    values |= {"shipping": task.shipping, "wrap": task.gift_wrap} | changed
    user.do("goto [/checkout]")
    user.click("radio", values.pop("shipping").title())
    if values.pop("wrap"):
        user.click("checkbox", "Gift wrap")
    for name, value in values.items():
        user.type(name, value)
    return user.click("button", "Place order")


def shopper(seed=0, **options):
    user = Surfer("web/Shop-v0", seed, **{"difficulty": 0, "products": 100, **options})
    wants = zip(user.env.task.accepted, user.env.task.wants, strict=True)
    return user, [(min(accepted), want.quantity) for accepted, want in wants]


@pytest.mark.parametrize("seed", range(12))
def test_the_shop_accepts_just_the_products_that_the_words_of_the_task_describe(seed):
    user, _ = shopper(seed, filters=1 + seed % 4, products=60)
    line = user.env.goal.split("\n")[1]
    rank, noun, brand = re.match(r"- (?:the )?(\S+) (.*?)(?: by (\w+))? that", line).groups()
    rating, price = (re.search(rf"{words}([\d.]+)", line) for words in ("is rated ", r"most \$"))
    color, size = re.findall('"(.*?)"', line)
    merits = {}
    for id in range(60):
        page = user.do(f"goto [/product/{id}]")
        name, cost = re.findall(r"heading '\$?(.*)'", page)
        stars = float(re.search(r"Rated ([\d.]+)", page)[1])
        if (
            name.lower().endswith(noun)
            and f"Brand: {brand + '.' if brand else ''}" in page
            and (not rating or stars >= float(rating[1]))
            and (not price or float(cost) <= float(price[1]))
            and f"radio '{color}'" in page
            and f"option '{size}'" in page
        ):
            merits[id] = {"any": 0, "cheapest": -float(cost), "best-rated": stars}[rank]
    best = {(id, color, size) for id, merit in merits.items() if merit == max(merits.values())}
    assert user.env.task.accepted[0] == best


def test_any_route_to_the_right_order_counts():
    user, (first, second) = shopper(items=2)
    add(user, first[0], first[1] + 1)
    check_out(user)
    user.click("button", "Cancel order")
    add(user, *second)
    check_out(user, Name=f"  {user.env.task.address[0].upper()} ")
    add(user, first[0], 9)
    user.type("Quantity", first[1], enter=1)
    check_out(user)
    assert user.wins()


@pytest.mark.parametrize(
    "slip",
    [
        "size",
        "color",
        "quantity",
        "extra",
        "address",
        "shipping",
        "wrap",
        "twice",
        "cancel",
        "cart",
    ],
)
def test_an_order_with_one_slip_loses(slip):
    user, [(variant, quantity)] = shopper()
    task = user.env.task
    product = task.products[variant.product]
    other = {
        "size": variant._replace(size=next(s for s in product.sizes if s != variant.size)),
        "color": variant._replace(color=next(c for c in product.colors if c != variant.color)),
    }
    changed = {
        "address": {"Street": f"1{task.address[1]}"},
        "shipping": {"shipping": "express" if task.shipping != "express" else "standard"},
        "wrap": {"wrap": not task.gift_wrap},
    }
    for _ in range(2 if slip == "twice" else 1):
        add(user, other.get(slip, variant), quantity + (slip == "quantity"))
        if slip == "extra":
            add(user, other["size"], 1)
        if slip != "cart":
            assert "has been placed" in check_out(user, **changed.get(slip, {}))
    if slip == "cancel":
        user.click("button", f"Cancel order {task.earlier.number}")
    assert not user.wins()


def test_checkout_names_each_mistake_and_keeps_what_was_typed():
    user, [wanted] = shopper()
    add(user, *wanted)
    page = check_out(user, City="", Postcode="12")
    assert re.findall("alert '(.*)'", page) == [
        "City is required.",
        "Postcode must be five digits.",
    ]
    assert f"value: '{user.env.task.address[1]}'" in page
    assert not user.wins()


def test_dense_reward_is_taken_back_when_work_is_undone():
    user, [wanted] = shopper(reward="dense")
    add(user, *wanted)
    assert user.reward == 0.5
    user.click("button", "Remove")
    assert user.reward == -0.5


def read_trail(user, phrase):
    """Open what a nested phrase describes, by reading the articles' sentences."""
    if phrase[0] == '"':
        return user.type("Search", phrase.strip('"'), enter=1)
    for relation in (relation for kind in KINDS.values() for relation in kind.relations):
        if phrase.startswith(prefix := relation.phrase.removesuffix("{}")):
            page = read_trail(user, phrase.removeprefix(prefix))
            links = re.findall(r"link '(.*)'", page)
            [title] = {t for t in links for s in relation.sentences if s.format(t) in page}
            return user.pick("link", title)
    raise AssertionError(phrase)


def read_figure(user, phrase):
    for figure in (figure for kind in KINDS.values() for figure in kind.figures):
        if phrase.startswith(prefix := figure.phrase.removesuffix("{}")):
            page = read_trail(user, phrase.removeprefix(prefix))
            return int(re.search(figure.sentence.format(r"(\d+)"), page)[1])
    raise AssertionError(phrase)


@pytest.mark.parametrize("seed", range(10))
def test_a_reader_of_the_wiki_s_sentences_wins_and_a_near_miss_loses(seed):
    user = Surfer("web/Wiki-v0", seed, goal="reach")
    read_trail(user, re.search("about (.*), and stop", user.seen)[1])
    wanderer = user.env.fork()
    wanderer.step("go_back")
    assert wanderer.step("stop []")[1:3] == (0, True)
    assert user.wins()

    user = Surfer("web/Wiki-v0", seed, goal="combine" if seed % 2 else "answer")
    asked = re.search(r"to find (?:the sum of \(a\) )?(.*)\. Stop", user.seen)[1]
    total = sum(read_figure(user, phrase) for phrase in asked.split(" and (b) "))
    for wrong in (total + 1, -total, "", f"1 or {total}", f"1</answer><answer>{total}"):
        reply = vg.ToolCall("stop", {"answer": str(wrong)}).to_reply()
        assert user.env.fork().step(reply)[1:4] == (0, True, False)
    assert user.wins(f"{total:,}")


@pytest.mark.parametrize("route", ["/wiki/{}", "/wiki/{}?from=x", '/search?q="{}"'])
def test_an_article_counts_as_opened_by_any_address(route):
    user = Surfer("web/Wiki-v0", goal="reach", hops=3, reward="dense")
    for title in user.env.task.trails[0].titles:
        assert f"heading {title!r}" in user.do(f"goto [{route.format(title)}]")
        assert user.reward == 0.25
    assert user.wins()


def test_an_article_is_the_same_whenever_it_is_opened_and_its_links_lead_somewhere():
    world = Surfer("web/Wiki-v0", articles=50).env.task.world
    articles = [world.article(title) for title in world.all_titles]
    assert [world.article(title) for title in reversed(world.all_titles)] == articles[::-1]
    for article in articles:
        assert article.title in world.titles[article.kind]
        assert len({article.title, *article.links, *article.see_also}) == len(article.links) + 5
        for relation, title in zip(KINDS[article.kind].relations, article.links, strict=True):
            assert title in world.titles[relation.target]


@pytest.fixture
def clerk():
    user = Surfer("web/Admin-v0", jobs=3)
    user.follow_oracle()
    return user


def enter_product(user, record):
    user.do("goto [/products/new]")
    for field, value in zip(TABLES["products"].fields[:-1], record, strict=False):
        user.type(field.label, value)
    if record[-1] == "yes":
        user.click("checkbox", "Listed")
    return user.click("button", "Save")


def test_the_back_office_is_closed_until_one_signs_in():
    user = Surfer("web/Admin-v0")
    assert "Title: Sign in" in user.do("goto [/customers]")
    user.type("Username", user.env.task.username)
    assert "value: '•••••'" in user.type("Password", "wrong")
    assert "Wrong username or password." in user.click("button", "Sign in")
    assert "Signed in" in user.type("Password", user.env.task.password, enter=1)
    user.click("button", "Sign out")
    assert "Title: Sign in" in user.do("go_back")


@pytest.mark.parametrize("slip", ["edit", "delete", "create"])
def test_a_collateral_change_loses(clerk, slip):
    changed = {change.key for change in clerk.env.task.changes}
    id = next(id for id, row in clerk.env.site.tables["products"].items() if row[0] not in changed)
    if slip == "create":
        enter_product(clerk, ("Spare", "Acme", "1", "1", "no"))
    elif slip == "edit":
        clerk.do(f"goto [/products/{id}/edit]")
        clerk.type("Stock", "9999", enter=1)
    else:
        clerk.do(f"goto [/products/{id}/delete]")
        clerk.click("button", "Delete")
    assert not clerk.wins()
    assert clerk.seen == "The products table has changes that were not asked for."


def test_dense_reward_is_taken_back_for_a_collateral_change_until_it_is_undone():
    user = Surfer("web/Admin-v0", jobs=1, reward="dense")
    user.follow_oracle()
    changed = {change.key for change in user.env.task.changes}
    id, record = next(r for r in user.env.site.tables["products"].items() if r[1][0] not in changed)
    user.do(f"goto [/products/{id}/delete]")
    user.click("button", "Delete")
    assert user.reward == pytest.approx(-1 / len(changed))
    enter_product(user, record)
    assert user.reward == pytest.approx(1 / len(changed))


def test_a_record_that_is_deleted_and_entered_again_is_the_same_record(clerk):
    name, supplier, price, stock, listed = clerk.env.site.tables["products"][1]
    clerk.do("goto [/products/1/delete]")
    clerk.click("button", "Delete")
    assert "Saved" in enter_product(clerk, (name, supplier, f"${price}", f"0{stock}", listed))
    assert clerk.wins()


def test_forms_refuse_bad_records_and_store_nothing(clerk):
    taken = clerk.env.site.tables["products"][1]
    assert "Another product has that name." in enter_product(clerk, taken)
    assert re.findall("alert '(.*)'", enter_product(clerk, ("X", "", "1.234", "-1", "no"))) == [
        "Supplier is required.",
        "Price must be an amount, such as 19.90.",
        "Stock must be a whole number, 0 or more.",
    ]
    owner = clerk.env.site.find("customers", clerk.env.site.tables["tickets"][1][1])
    clerk.do(f"goto [/customers/{owner}/delete]")
    assert "cannot be deleted" in clerk.click("button", "Delete")
    clerk.do(f"goto [/customers/{owner}/edit]")
    assert "must be an address" in clerk.type("Email", "nobody", enter=1)
    assert "cannot be changed" in clerk.type("Email", "new@example.com", enter=1)
    assert clerk.wins()


@pytest.mark.parametrize("seed", range(10))
def test_the_words_of_the_jobs_give_the_expected_tables_in_either_order(seed):
    env = Surfer("web/Admin-v0", seed, jobs=12, records=5).env
    task = env.task
    for jobs in (task.jobs, task.jobs[::-1]):
        tables = {
            name: [
                dict(zip([f.label for f in TABLES[name].fields], row, strict=True)) for row in rows
            ]
            for name, rows in task.records.items()
        }
        for job in jobs:
            carry_out(job, tables)
        for name, rows in tables.items():
            env.site.tables[name] = {id: tuple(row.values()) for id, row in enumerate(rows, 1)}
        assert env.fork().step("stop []")[1] == 1


def carry_out(job, tables):
    def values(text):
        pairs = re.findall(r'([A-Z][a-z]+(?: email)?) (?:to )?(?:"(.*?)"|(\w*checked))', text)
        return {
            name: value or {"checked": "yes", "unchecked": "no"}[tick]
            for name, value, tick in pairs
        }

    def named(noun, name):
        [row] = [row for row in tables[f"{noun}s"] if row.get("Name", row.get("Subject")) == name]
        return row

    if said := re.fullmatch(r"Add a (\w+) with (.*)", job):
        tables[f"{said[1]}s"].append(values(said[2]))
    elif said := re.fullmatch(r'Delete the (\w+) "(.*)"\.', job):
        tables[f"{said[1]}s"].remove(named(said[1], said[2]))
    elif said := re.fullmatch(r'Raise the stock of the product "(.*)" by (\d+)\.', job):
        row = named("product", said[1])
        row["Stock"] = str(int(row["Stock"]) + int(said[2]))
    elif said := re.fullmatch(r'For the customer who opened the ticket "(.*?)", set (.*)', job):
        email = named("ticket", said[1])["Customer email"]
        next(row for row in tables["customers"] if row["Email"] == email).update(values(said[2]))
    elif said := re.fullmatch(r'For every (\w+) whose (\w+) is exactly "(.*?)", set (.*)', job):
        for row in tables[f"{said[1]}s"]:
            if row[said[2].title()] == said[3]:
                row.update(values(said[4]))
    else:
        said = re.fullmatch(r'For the (\w+) "(.*?)", set (.*)', job)
        named(said[1], said[2]).update(values(said[3]))
