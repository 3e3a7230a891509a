import time

import pandas as pd

from nissist_kernel.agents.memory import MOST_NAMES, MOST_VALUES, remember
from nissist_kernel.engines.result import Result

PODS = """\
NAME           READY   STATUS             RESTARTS   AGE
cart-0         1/1     Running            0          3d
cart-1         0/1     CrashLoopBackOff   14         3d
"""


def left(node, result, rows=None, words=""):
    return {fact.name: fact.values for fact in remember(node, result, rows, 1, words)}


def table(**columns):
    return Result(tables=(pd.DataFrame(columns),))


def test_the_rows_that_made_the_branch_hold_are_the_ones_kept(step):
    found = left(step("T | take 2"), table(Host=["a", "b"], Offset=[1.0, 5518343.0]), rows=(1,))
    assert found == {"Host": ("b",), "Offset": ("5518343",)}


def test_several_rows_leave_several_values_but_for_what_they_share(step):
    assert left(step("T | take 2"), table(Host=["a", "b"], Region=["n", "n"])) == {"Host": ("a", "b"), "Region": ("n",)}


def test_a_name_column_is_the_name_of_what_the_command_lists(step):
    assert left(step("kubectl -n shop get -l app=cart po"), Result(text=PODS), (1,))["pod name"] == ("cart-1",)
    assert "host name" in left(step("Hosts | take 1"), table(Name=["a"]))
    assert "Name" in left(step("kubectl get pods,svc"), table(Name=["a"]))


def test_the_guides_words_pick_the_row(step):
    found = left(step("kubectl get pods"), Result(text=PODS), words="Take the pod with the most restarts.")
    assert found["pod name"] == ("cart-1",)


def test_printed_names_and_values_are_kept(step):
    text = "Name:  cart-1\nNode:  worker-3/10.0.0.7\nVolumes:\n  data:\n    ClaimName:  data-cart-1\n"
    found = left(step("kubectl describe pod <pod>"), Result(text=text))
    assert found == {"Node": ("worker-3",), "ClaimName": ("data-cart-1",)}


def test_secrets_are_left_out(step):
    result = table(User=["sam"], Password=["hunter2hunter2"], Detail=["Server=db;Password=hunter2hunter2"])
    assert left(step("T | take 1"), result) == {"User": ("sam",)}


def test_a_result_that_was_cut_off_singles_nothing_out(step):
    assert left(step("T | take 1"), Result(state="partial", tables=table(Host=["a"]).tables)) == {}


def test_a_missing_value_does_not_single_out_the_other_rows(step):
    assert left(step("T | take 2"), table(Host=["a", "b"], Owner=[None, "sam"])).get("Owner") != ("sam",)


def test_a_huge_result_leaves_little_and_leaves_it_quickly(step):
    rows = 500_000
    result = table(Host=["a"] * (rows - 1) + ["b"], Id=range(rows), Bag=[{"a": 1}] * rows)
    began = time.process_time()
    found = left(step("let x = 1; range x | take 9"), result)
    assert time.process_time() - began < 1
    assert found["Host"] == ("a", "b")
    assert max(map(len, found.values())) == MOST_VALUES
    assert len(left(step("T | take 1"), table(**{f"c{n}": [n] for n in range(500)}))) == MOST_NAMES


def test_a_bare_value_is_the_field_that_the_command_asked_for(step):
    node = step("oc get pvc data-0 -o jsonpath='{.spec.storageClassName}' -n shop")
    assert left(node, Result(text="fast-ssd\n")) == {"storageClassName": ("fast-ssd",)}


def test_a_branch_that_holds_for_one_row_and_speaks_of_another_leaves_both(step):
    words = "If a node is under 10. Drain the node with the highest Pct."
    found = left(step("T | take 3"), table(Node=["a", "b", "c"], Pct=[5, 50, 97]), rows=(0,), words=words)
    assert found["Node"] == ("c", "a")


def test_the_top_of_a_ranked_result_is_its_first_row(step):
    calls = table(Caller=["a", "b"], Calls=[9, 3])
    assert left(step("T | top 3 by Calls desc"), calls, words="Top caller is live? no. Pause it")["Caller"] == ("a",)
    assert left(step("T | top 3 by Calls desc"), calls, words="If any has calls. Pause them")["Caller"] == ("a", "b")
