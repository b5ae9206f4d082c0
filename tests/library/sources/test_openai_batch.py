import json

import pytest

import labelscore
from labelscore.errors import InputError
from tests.support.scoring import cells, score, span_project, warned, write

GOLD = "id,text,label\nr1,one,yes\nr2,two,no\nr3,three,no\n"


def line(id_, body, status=200):
    response = {"status_code": status, "request_id": "req_1", "body": body}
    return {"id": "batch_req_1", "custom_id": id_, "response": response, "error": None}


def chat(content, **more):
    return {"choices": [{"index": 0, "message": {"role": "assistant", "content": content, **more}}]}


def completion(text):
    return {"choices": [{"index": 0, "text": f"\n\n{text}"}]}


def response(text):
    thought = {"type": "reasoning", "content": [{"type": "reasoning_text", "text": "no"}]}
    message = {"type": "message", "content": [{"type": "output_text", "text": text}]}
    return {"output": [thought, message], "text": {"format": {"type": "text"}}}


def tool_call(text):
    function = {"name": "classify", "arguments": json.dumps({"verdict": text})}
    return chat(None, tool_calls=[{"type": "function", "function": function}])


def function_call(text):
    return {"output": [{"type": "function_call", "arguments": json.dumps({"label": text})}]}


def wordy(text):
    return chat(f"<think>Hard to say.</think>**{text.title()}**.")


def expired(id_):
    error = {"code": "batch_expired", "message": "The window ended."}
    return {"id": "batch_req_1", "custom_id": id_, "response": None, "error": error}


def batch(path, *lines):
    return write(path, "".join(json.dumps(one) + "\n" for one in lines))


def scored(tmp_path, *lines, gold=GOLD, **options):
    predictions = {"m": batch(tmp_path / "batch.jsonl", *lines)}
    return score(write(tmp_path / "gold.csv", gold), predictions, reviewer="label", **options)


@pytest.mark.parametrize("body", [chat, completion, response, tool_call, function_call, wordy])
def test_replies_join_by_custom_id(tmp_path, body):
    lines = line("r3", body("yes")), line("r1", body("yes")), line("r2", body("no"))

    result = scored(tmp_path, *lines)

    assert cells(result) == {("yes", "yes"): 1, ("no", "no"): 1, ("no", "yes"): 1}
    assert warned(result) == {}


@pytest.mark.parametrize(
    "failure",
    [
        expired("r3"),
        line("r3", {"error": {"message": "no", "code": "server_error"}}, status=500),
        line("r3", chat(None, refusal="No, I cannot help with that.")),
        line("r3", {"output": [{"type": "message", "content": [{"type": "refusal"}]}]}),
        line("r3", chat("")),
    ],
)
def test_a_failed_or_refused_request_is_no_answer(tmp_path, failure):
    result = scored(tmp_path, failure, line("r1", chat("yes")), line("r2", chat("no")))

    assert (result.scores.correct, result.scores.total) == (2, 3)
    assert warned(result)["failed_requests"] == 1


def test_a_folder_holds_the_input_the_output_the_errors_and_a_retry(tmp_path):
    (folder := tmp_path / "batches").mkdir()
    batch(folder / "input.jsonl", {"custom_id": "r9", "method": "POST", "url": "/", "body": {}})
    batch(folder / "a_retry.jsonl", line("r2", chat("no")))
    batch(folder / "errors.jsonl", expired("r2"), expired("r3"))
    batch(folder / "output.jsonl", line("r1", chat("yes")))

    result = score(write(tmp_path / "gold.csv", GOLD), {"m": folder}, reviewer="label")

    assert (result.scores.correct, result.scores.total) == (2, 3)


def test_records_in_memory_are_read_too():
    lines = [line("r2", chat("yes")), line("r1", chat("yes"))]

    evaluation = labelscore.score({"id": ["r1", "r2"], "reviewer": ["yes", "no"]}, {"m": lines})

    assert evaluation.scores.accuracy == 0.5


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([expired("r1")], "error file"),
        ([{"custom_id": "r1", "method": "POST", "url": "/", "body": {}}], "input file"),
        ([line("r1", chat("yes")), line("r1", chat("no"))], "'r1' has two different replies"),
        ([line("r1", chat("yes")), {"response": None}], "record 2: .*custom_id"),
    ],
)
def test_a_file_that_cannot_be_scored_says_why(tmp_path, lines, message):
    with pytest.raises(InputError, match=message):
        scored(tmp_path, *lines)


def test_a_batch_is_no_source(tmp_path):
    with pytest.raises(InputError, match=r"Batch API.*--predictions"):
        score(batch(tmp_path / "batch.jsonl", line("r1", chat("yes"))))


def test_a_structured_reply_answers_several_questions(tmp_path):
    questions = [
        {"id": "tone", "type": "dropdown", "required": True},
        {"id": "tags", "type": "dropdown", "multiple": True},
        {"id": "stars", "type": "rating"},
    ]
    answers = {"tone": ["calm"], "tags": [["a", "b"]], "stars": [4]}
    documents = [{"id": id_, "reviewer": {"answers": answers}} for id_ in ("r1", "r2")]
    gold = write(tmp_path / "gold.json", {"questions": questions, "documents": documents})
    right = '```json\n{"why": "angry", "Tone": "calm", "tags": ["b", "a"], "stars": 3.5}\n```'
    wrong = '{"tone": {"is": ["x"]}, "tags": [["a"]]}'
    lines = batch(tmp_path / "batch.jsonl", line("r1", chat(right)), line("r2", chat(wrong)))

    result = score(gold, {"m": lines})

    assert (result.scores.correct, result.scores.total) == (1, 2)
    assert (result.multi_answer[0].scores.exact_match, result.ratings[0].scores.mae) == (0.5, 0.5)


@pytest.mark.parametrize(
    ("reply", "found"),
    [
        ('[{"text": "Oslo", "label": "B"}]', 1),
        ('{"entities": [{"text": "Oslo", "type": "B"}]}', 1),
        ('[{"start": 9, "end": 13, "label": "B"}]', 1),
        ("I found Oslo.", 0),
        ('["Oslo"]', 0),
    ],
)
def test_a_reply_may_list_spans(tmp_path, reply, found):
    gold = write(tmp_path / "gold.json", span_project([[9, 13, "B"]], [], text="Ada left Oslo"))
    lines = batch(tmp_path / "batch.jsonl", line("d1", chat(reply)))

    result = score(gold, {"m": lines}, {"labeler": ["m"]})

    assert (result.scores.correct, result.scores.total) == (found, 1)
    assert warned(result).get("replies_without_spans", 0) == 1 - found
