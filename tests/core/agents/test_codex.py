import pytest

from saidonce.core.sources import distinct, read_content
from support.logs import at_second, codex, codex_header, codex_message, codex_prompt, jsonl, texts, turns_in

CONTEXT = "<environment_context>\n<cwd>/code/shop</cwd>\n</environment_context>"


def completed(number, kind, *pieces):
    item = {"type": kind, "id": f"i{number}", "content": [{"type": "text", "text": piece} for piece in pieces]}
    return codex(number, "event_msg", type="item_completed", item=item)


def test_a_prompt_written_twice_is_one_turn_after_the_agents_last_act():
    shell = codex(3, "response_item", type="function_call", name="exec_command", arguments='{"cmd":"pip list"}')
    abort = codex(4, "event_msg", type="turn_aborted", reason="interrupted")
    start = [codex_header(), codex_message(1, "user", CONTEXT), *codex_prompt(1, "go", "t1")]
    first, second = turns_in(*start, codex_message(2, "assistant", "Hm."), shell, abort, *codex_prompt(5, "uv", "t2"))
    assert (first.text, first.agent, first.project, first.session) == ("go", "codex", "/code/shop", "c1")
    assert (second.before, second.interrupted) == ("Hm.\nexec_command: pip list", True)


def test_completed_items_are_read_less_their_injected_pieces_and_once_beside_the_older_event():
    item = completed(1, "UserMessage", "# AGENTS.md instructions for /code", "<image name=[1]>", "</image>", "use uv")
    both = [*codex_prompt(3, "and lint"), completed(3, "UserMessage", "and lint")]
    turns = turns_in(codex_header(), item, completed(2, "AgentMessage", "Done."), *both)
    assert [(turn.text, turn.before) for turn in turns] == [("use uv", ""), ("and lint", "Done.")]


def test_the_oldest_layout_has_no_envelopes():
    header = {"id": "c0", "timestamp": at_second(0), "instructions": None}
    messages = [codex_message(1, "user", text)["payload"] for text in (CONTEXT, "use uv")]
    (turn,) = turns_in(header, {"record_type": "state"}, *messages)
    assert (turn.text, turn.project, turn.session, turn.time) == ("use uv", "/code/shop", "c0", at_second(0))


def test_with_no_event_the_models_copy_of_a_prompt_is_used():
    messages = [codex_message(1, "user", CONTEXT), codex_message(2, "user", "use uv")]
    assert texts(turns_in(codex_header(), *messages, codex_message(3, "assistant", "Done."))) == ["use uv"]


@pytest.mark.parametrize("source", ["exec", {"subagent": "review"}, {"subagent": {"thread_spawn": {}}}])
def test_a_session_that_a_program_started_has_no_turns(source):
    assert not turns_in(codex_header(source=source), codex_header("parent"), *codex_prompt(1, "Review this"))


def test_the_canned_review_prompt_is_no_turn():
    entered, exited = (codex(1, "event_msg", type=f"{step}_review_mode") for step in ("entered", "exited"))
    records = [entered, *codex_prompt(2, "Review the changes"), exited, *codex_prompt(3, "mend them")]
    assert texts(turns_in(codex_header(), *records)) == ["mend them"]


def test_only_the_request_is_kept_of_what_the_desktop_app_sends():
    message = "# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\nuse uv\n"
    assert texts(turns_in(codex_header(), *codex_prompt(1, message))) == ["use uv"]


@pytest.mark.parametrize("ids", [("t1", "t2", "t3"), (None, None, None)])
def test_a_fork_with_new_times_adds_only_its_own_turns(ids):
    def talk(start):
        reply = codex_message(start + 1, "assistant", "Done.")
        return [*codex_prompt(start, "again", ids[0]), reply, *codex_prompt(start + 2, "again", ids[1])]

    compacted = codex(60, "compacted", replacement_history=[codex_message(1, "user", "again")["payload"]])
    fork = [codex_header("c2", forked_from_id="c1"), codex_header(), *talk(50), compacted]
    turns = turns_in(codex_header(), *talk(1)) + turns_in(*fork, *codex_prompt(61, "use uv", ids[2]))
    assert texts(distinct(turns)) == ["again", "again", "use uv"]


def test_a_rollout_whose_prompts_have_a_new_shape_is_reported():
    records = [codex_header(), codex(1, "event_msg", type="utterance"), codex_message(2, "assistant", "Done.")]
    assert [problem.kind for problem in read_content(jsonl(*records), "log").problems] == ["unknown-format"]


def test_canned_prompts_are_left_out_and_an_answer_counts_only_if_it_was_typed():
    def reply(answer):
        tag = "send_user_message_question_reply"
        return f'<{tag}>\n[{{"answer":"{answer}","question":"Which?"}}]\n</{tag}>'

    asking = '{"questions":[{"title":"Which?","options":["SQLite"]}]}'
    turns = turns_in(
        codex_header(),
        *codex_prompt(1, "Generate a file named AGENTS.md that serves as a contributor guide. Never pad it."),
        codex(2, "response_item", type="function_call", name="request_user_input_async", arguments=asking, call_id="c"),
        *codex_prompt(3, reply("SQLite")),
        *codex_prompt(4, reply("no database")),
        *codex_prompt(5, "Implement the plan."),
    )
    assert [(turn.channel, turn.text, turn.before) for turn in turns] == [("answer", "no database", "Which?")]


def test_a_note_typed_under_a_question_is_read_from_the_tools_result():
    asking = '{"questions":[{"id":"db","question":"Which?","options":[{"label":"SQLite"}]}]}'
    output = '{"answers":{"db":{"answers":["SQLite","user_note: but in memory"]}}}'
    turns = turns_in(
        codex_header(),
        codex(1, "response_item", type="function_call", name="request_user_input", arguments=asking, call_id="c"),
        codex(2, "response_item", type="function_call_output", call_id="c", output=output),
    )
    assert texts(turns) == ["but in memory"]


def test_the_history_gives_no_shell_command_and_no_question_of_the_agents():
    entries = ({"session_id": "gone", "ts": 1772359200, "text": text} for text in ("!ls", "> Which?\n\nno database"))
    assert texts(turns_in(*entries)) == ["no database"]
