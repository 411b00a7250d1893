"""The exports of tests/fixtures/openvino: unpacking them, and changing their graphs."""

import copy
import json
import lzma
import shutil
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
from fixture_models import FIXTURES

EXPORTS = FIXTURES / "openvino"
READABLE = sorted(path.parent.name for path in EXPORTS.glob("*/logits.npz"))


def facts(name: str) -> dict[str, str]:
    found: dict[str, str] = json.loads((EXPORTS / name / "facts.json").read_text())
    return found


def unpack(name: str, folder: Path) -> Path:
    """The tokenizer is that of the checkpoint which was exported."""
    skipped = shutil.ignore_patterns("model*", "config.json")
    shutil.copytree(FIXTURES / facts(name)["fixture"] / "checkpoint", folder, ignore=skipped)
    for path in (EXPORTS / name).iterdir():
        if path.suffix == ".xz":
            (folder / path.stem).write_bytes(lzma.decompress(path.read_bytes()))
        elif path.suffix == ".bin" or path.name == "config.json":
            shutil.copy(path, folder)
    return folder


def child(parent: Element, path: str) -> Element:
    found = parent.find(path)
    assert found is not None
    return found


class Graph:
    """An unpacked export's language model, which a test may change."""

    def __init__(self, folder: Path) -> None:
        (self.path,) = [*folder.glob("openvino_model.xml"), *folder.glob("openvino_lang*.xml")]
        self.bin = self.path.with_suffix(".bin")
        self.root = ElementTree.parse(self.path).getroot()
        self.layers, self.edges = child(self.root, "layers"), child(self.root, "edges")

    def layer(self, part: str, kind: str) -> Element:
        return next(x for x in self.layers if part in x.attrib["name"] and x.get("type") == kind)

    def data(self, part: str, kind: str = "Const") -> dict[str, str]:
        return child(self.layer(part, kind), "data").attrib

    def scale_output(self, layer: Element, factors: np.ndarray, name: str) -> None:
        """Puts a Multiply between a layer and those that take its output."""
        with self.bin.open("ab") as file:
            place = {"offset": str(file.tell()), "size": str(4 * factors.size)}
            file.write(factors.astype(np.float32).tobytes())
        constant_id, product_id = str(len(self.layers)), str(len(self.layers) + 1)
        constant = Element("layer", id=constant_id, name="factors", type="Const")
        ElementTree.SubElement(constant, "data", place, element_type="f32")
        output = ElementTree.SubElement(constant, "output")
        port = ElementTree.SubElement(output, "port", precision="FP32")
        for size in factors.shape:
            ElementTree.SubElement(port, "dim").text = str(size)
        product = Element("layer", id=product_id, name=name, type="Multiply")
        product.append(copy.deepcopy(child(layer, "output")))
        after = list(self.layers).index(layer) + 1
        self.layers[after:after] = [constant, product]
        for edge in self.edges:
            if edge.get("from-layer") == layer.get("id"):
                edge.set("from-layer", product_id)
        for number, source in enumerate([layer.attrib["id"], constant_id]):
            ends = {"from-layer": source, "to-layer": product_id, "to-port": str(number)}
            ElementTree.SubElement(self.edges, "edge", ends)

    def save(self) -> Path:
        self.path.write_bytes(ElementTree.tostring(self.root))
        return self.path.parent
