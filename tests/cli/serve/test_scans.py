"""Scans go to a tiny model with a vision tower: from the command line, through a server, in chats.

Its weights are random, so its confidences are a digest of all that it was shown.
"""

import base64
import email.message
import io
import json
import re
import shutil
import subprocess

import openai
import pytest
from fixture_models import Gguf
from PIL import Image, ImageDraw, ImageFont, ImageOps
from served import FIXTURES, MODEL, SCHEMA, Server

SEEING = FIXTURES / "vision/qwen35/model.gguf"
NO_OCR = ["--pages=image", "--no-ocr"]
FORMAT = {"type": "json_schema", "json_schema": {"name": "kind", "schema": SCHEMA}}


def saved(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def scan():
    image = Image.new("L", (300, 60), 255)
    ImageDraw.Draw(image).text((10, 10), "Paid receipt 4821", font=ImageFont.load_default(30))
    return image


PHOTO = Image.linear_gradient("L").resize((220, 200))
OTHER_PHOTO = ImageOps.flip(PHOTO)


def mail_with(*files, ballast=0):
    mail = email.message.EmailMessage()
    mail["From"], mail["Subject"] = "a@example.com", "Photos"
    mail.set_content("See the photos.")
    for index, file in enumerate(files):
        mail.add_attachment(file, "image", "png", filename=f"{index}.png")
    return mail.as_bytes() + b"\n" * ballast


@pytest.fixture(scope="module")
def seeing(program, private_settings):
    with Server(program, "--threads", "1", model=SEEING) as running:
        yield running


@pytest.fixture
def extract(program, tmp_path):
    (tmp_path / "s.json").write_text(json.dumps(SCHEMA))

    def run(*words, model=SEEING, status=0, stdin=b"", **files):
        for name, content in files.items():
            (tmp_path / name).write_bytes(content)
        source = [] if "--server" in words else ["--model", model, "--threads", "1"]
        command = [program, "--schema", "s.json", *source, *words, *files]
        done = subprocess.run(command, cwd=tmp_path, input=stdin, capture_output=True, timeout=120)
        assert done.returncode == status, done.stderr
        done.records = [json.loads(line) for line in done.stdout.splitlines()]
        return done

    return run


def prompt_tokens(done):
    return sum(map(int, re.search(rb"(\d+) tokens, .* (\d+) more reused", done.stderr).groups()))


@pytest.mark.unsanitized
def test_a_scan_goes_in_as_image_and_text_and_keeps_its_boxes(extract):
    kind = SCHEMA | {"properties": SCHEMA["properties"] | {"kind": {"const": "receipt"}}}
    words = ["--stats", "--evidence", "--schema=-"]
    default, text, image = (
        extract(*words, *pages, stdin=json.dumps(kind).encode(), a=saved(scan()))
        for pages in ([], ["--pages=text"], ["--pages=image"])
    )
    assert prompt_tokens(default) > max(prompt_tokens(text), prompt_tokens(image))
    for done in (default, image):
        assert (
            done.records[0]["evidence"]["/kind"]["box"]
            == text.records[0]["evidence"]["/kind"]["box"]
        )


def test_a_photo_without_text_is_seen_and_its_values_warn(extract):
    model = FIXTURES / "vision/smolvlm/checkpoint"
    files = {"a": saved(PHOTO), "b": saved(OTHER_PHOTO), "c": saved(PHOTO, "BMP")}
    a, b, c = extract("--evidence", model=model, **files).records
    assert a["evidence"] == c["evidence"] != b["evidence"]
    assert {"pointer": "/note", "code": "not_in_document"} in a["warnings"]


def test_without_a_tower_a_photo_has_no_text_and_images_are_an_error(extract, server):
    (record,) = extract(model=MODEL, status=1, a=saved(PHOTO)).records
    assert record["error"]["code"] == "no_text"
    for source in [[], ["--server", server.url]]:
        done = extract("--pages=both", *source, model=MODEL, status=3, a=saved(PHOTO))
        assert b"cannot read images" in done.stderr and not done.records


def test_an_image_that_does_not_fit_the_memory_names_the_way_out(extract):
    model, page = FIXTURES / "vision/qwen3vl/model.gguf", saved(Image.new("L", (1500, 2000)))
    (record,) = extract(*NO_OCR, "--memory=70M", model=model, status=1, a=page).records
    assert record["error"]["message"].endswith("raise --memory, or give --pages text")


def test_a_template_for_text_alone_names_the_way_out(extract, tmp_path):
    model = Gguf("vision/qwen35")
    model.keys["tokenizer.chat_template"] = (
        "{% for m in messages %}{{ m.content + '.' }}{% endfor %}"
    )
    shutil.copy(SEEING.with_name("mmproj.gguf"), tmp_path)
    done = extract(*NO_OCR, model=model.save(tmp_path / "m.gguf"), status=3, a=saved(PHOTO))
    assert re.search(b"with images, .* or give the pages as text", done.stderr)


def test_a_server_gives_the_same_records(extract, seeing):
    pages = saved(PHOTO.copy(), "TIFF", save_all=True, append_images=[OTHER_PHOTO.copy()] * 9)
    files = {"a": pages, "b": mail_with(saved(PHOTO)), "c": saved(PHOTO, "PDF")}
    files["d"] = mail_with(saved(PHOTO), ballast=3 << 20)  # its page is sent without the mail
    words = ["--evidence", *NO_OCR, "--image-tokens=12"]
    local = extract(*words, **files)
    assert local.stdout == extract(*words, "--server", seeing.url, **files).stdout
    by_id = {record["id"]: record["evidence"] for record in local.records}
    assert by_id["b/0.png"] == by_id["d/0.png"] != by_id["a"]


def test_an_upload_and_a_joined_attachment_are_seen(extract, seeing):
    (local,) = extract("--evidence", *NO_OCR, a=saved(PHOTO)).records
    direct = openai.DefaultHttpxClient(trust_env=False)
    fields = {"schema": json.dumps(SCHEMA), "evidence": "true", "pages": "image", "ocr": "false"}
    files = {"file": ("a", saved(PHOTO))}
    assert direct.post(f"{seeing.url}/v1/extract", data=fields, files=files).json() == local
    mail = mail_with(saved(PHOTO))
    few, more = (extract("--stats", *NO_OCR, f"--image-tokens={n}", stdin=mail) for n in (4, 16))
    assert prompt_tokens(few) < prompt_tokens(more)


@pytest.mark.unsanitized
def test_resume_does_again_what_the_model_now_sees_otherwise(extract, tmp_path):
    model = shutil.copy(SEEING, tmp_path)
    words = ["--output=out.jsonl", "--resume", "--stats"]

    def resumed(*more, status=0, **files):
        done = extract(*words, *more, model=model, status=status, t=b"Paid", **files)
        return int(re.search(rb"(\d+) more resumed", done.stderr)[1]) if status == 0 else done

    assert resumed(a=saved(scan())) == 0
    shutil.copy(SEEING.with_name("mmproj.gguf"), tmp_path)
    assert resumed(a=saved(scan()), m=mail_with(saved(PHOTO), saved(PHOTO))) == 1
    assert resumed(a=saved(scan()), m=mail_with(saved(PHOTO), saved(OTHER_PHOTO))) == 4
    assert b"options that change records" in resumed("--pages=image", status=2).stderr


def part(content, start="data:image/png;base64,"):
    return {"type": "image_url", "image_url": {"url": start + base64.b64encode(content).decode()}}


def chat(server, *content, role="user", **keys):
    messages = [{"role": role, "content": list(content)}]
    keys = {"model": "any", "max_tokens": 60} | keys
    return server.client().chat.completions.create(messages=messages, **keys)


def test_a_chat_with_an_image_is_the_extraction_of_that_file(extract, seeing):
    done = extract("--stats", a=saved(scan()))
    reply = chat(seeing, part(saved(scan())), response_format=FORMAT)
    assert json.loads(reply.choices[0].message.content) == done.records[0]["data"]
    assert reply.usage.prompt_tokens == prompt_tokens(done)
    hidden = chat(
        seeing, part(saved(scan())), response_format=FORMAT, extra_body={"pages": "image"}
    )
    assert hidden.usage.prompt_tokens < reply.usage.prompt_tokens


def test_prose_depends_on_each_image_and_its_place(seeing):
    a, b, text = part(saved(PHOTO)), part(saved(OTHER_PHOTO)), {"type": "text", "text": "Say"}
    large = part(saved(PHOTO) + bytes(7 << 20))  # past the limit on a body's text
    contents = [(a, text, b), (large, text, b), (b, text, a), (a, b, text)]
    first, same, *others = (chat(seeing, *parts).choices[0].message.content for parts in contents)
    assert first == same and first not in others
    chunks = chat(seeing, a, text, b, stream=True)
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == first


def test_a_response_and_a_call_see_an_image_as_a_chat_does(seeing):
    small, large = part(saved(PHOTO)), part(saved(PHOTO) + bytes(7 << 20))
    wanted = chat(seeing, small, max_tokens=20).choices[0].message.content
    image = {"type": "input_image", "image_url": large["image_url"]["url"], "detail": "auto"}
    order = {"model": "any", "input": [{"role": "user", "content": [image]}]}
    assert seeing.client().responses.create(**order, max_output_tokens=20).output_text == wanted
    schema = SCHEMA | {"title": "kind"}
    tools = [{"type": "function", "function": {"name": "kind", "parameters": schema}}]
    called = chat(seeing, part(saved(scan())), tools=tools, tool_choice="required")
    answered = chat(seeing, part(saved(scan())), extra_body={"json_schema": schema})
    [call] = called.choices[0].message.tool_calls
    assert call.function.arguments == answered.choices[0].message.content
    assert called.usage == answered.usage


def test_images_that_cannot_be_used_are_refused(seeing, server):
    photo = part(saved(PHOTO))
    link = {"type": "image_url", "image_url": {"url": f"{seeing.url}/health"}}
    for target, content, keys, reason in [
        (seeing, [link], {}, "never fetches a URL"),
        (seeing, [part(b"x", "data:image/png,")], {}, "must be base64"),
        (seeing, [photo, part(b"Total 7")], {}, "image 2 is no PNG"),
        (seeing, [part(saved(PHOTO)[:60])], {}, "image 1: "),
        (seeing, [photo] * 17, {}, "16 images"),
        (seeing, [photo], {"role": "system"}, "only the user's"),
        (seeing, [photo], {"extra_body": {"pages": "all"}}, "'pages' must be"),
        (server, [photo], {}, "no vision tower"),
    ]:
        with pytest.raises(openai.BadRequestError) as refusal:
            chat(target, *content, **keys)
        assert reason in refusal.value.body["message"]
    as_text = chat(server, part(saved(scan())), extra_body={"pages": "text"})
    assert as_text.choices == chat(server, {"type": "text", "text": "Paid receipt 4821"}).choices
