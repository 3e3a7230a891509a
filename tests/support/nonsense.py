"""Replies that are well formed and mean nothing, for the scripted model server."""

import hashlib
import json
import random
import re


def arbitrary(call):
    """Any value that fits the schema, made of the request's own words. It does get the control question right."""
    chance, words = random.Random(call.material), call.material.split()
    schema = call.schema

    def value(part):
        if "$ref" in part:
            return value(schema["$defs"][part["$ref"].rpartition("/")[2]])
        if "anyOf" in part:
            return value(chance.choice(part["anyOf"]))
        if "enum" in part:
            return chance.choice(part["enum"])
        match part["type"]:
            case "object":
                return {name: value(field) for name, field in part["properties"].items() if name != "control"}
            case "array":
                return [value(part["items"]) for _ in range(chance.randint(0, 2))]
            case "string":
                return chance.choice([chance.choice("ABC"), chance.choice(words)])
            case "integer":
                return chance.randint(0, 3)
        return None

    return value(schema)


def plausible(call):
    """The worst kind: it quotes real words, cites a real line and sticks to its choice however they are ordered."""
    fenced = re.findall(r"^~{4,}\n(.*?)\n~{4,}$", call.material, re.M | re.S)
    reply = arbitrary(call)
    if call.prompt == "judge":
        choices = re.findall(r"^### Choice (\w)\n(.*?)(?=\n##)", call.material, re.M | re.S)
        letter, _ = min(choices, key=lambda choice: hashlib.sha256(choice[1].strip().encode()).digest())
        label, line = [*re.findall(r"^\[(\d+\.(?:size|printed))\] (.*)", call.material, re.M), ("incident", "")][0]
        reply |= {"choice": letter, "passage": None, "citations": [{"line": label, "column": None, "value": line}]}
    elif call.prompt == "selector":
        reply |= {"guides": [1], "report_says": fenced[0][:30], "guide_says": fenced[1][:12]}
    elif call.prompt == "interpreter":
        reply |= {"kind": "incident", "symptom": fenced[0][:30], "search": fenced[0]}
    elif call.prompt == "planner":
        names, word = re.findall(r"^name: (.*)", call.material, re.M), max(re.findall(r"[\w-]+", fenced[1]), key=len)
        reply["values"] = [{"name": name, "reasoning": "", "value": word, "line": None} for name in names]
    if "control" in call.schema["properties"]:
        reply["control"] = int(random.Random(call.material).choice(re.findall(r"(\d+) errors", call.material)))
    return json.dumps(reply)
