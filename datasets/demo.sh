#!/bin/sh
# demo.sh PROGRAM: pulls a model, then extracts and scores a few of the sample invoices.
set -eu
extract=$1
schema=datasets/invoices/schema.json
docs=datasets/invoices/docs
count=4

# SmolLM3-3B is packed to 3.3 GB.
pull_fallback() {
    free=$("$extract" devices --json | sed -n '/"name":"cpu"/s/.*"free_bytes":\([0-9]*\).*/\1/p')
    names=SmolLM2-1.7B-Instruct
    [ "${free:-0}" -lt 5000000000 ] || names="SmolLM3-3B $names"
    for name in $names; do
        echo "Pulling HuggingFaceTB/$name instead." >&2
        "$extract" pull "HuggingFaceTB/$name" && return
    done
}

if [ -n "${EXTRACT_MODEL:-}" ]; then
    model=$EXTRACT_MODEL
    [ -e "$model" ] || "$extract" pull "$model" >/dev/null
elif ! model=$("$extract" pull); then
    echo "The recommended model could not be had, and others make more mistakes." >&2
    echo "To change over later: $extract pull --default" >&2
    model=$(pull_fallback)
fi

work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
head -n $count golden/invoices.jsonl >"$work/golden.jsonl"
# shellcheck disable=SC2046
set -- $(printf '%s\n' $docs/*.txt | head -n $count)

printf '\nExtracting %s invoices from %s:\n\n' $count $docs
status=0
"$extract" --model "$model" --schema $schema "$@" >"$work/results.jsonl" || status=$?
cat "$work/results.jsonl"
# Status 1 is a failed document, which the score counts as wrong.
[ $status -le 1 ] || exit $status

printf '\nScoring them against golden/invoices.jsonl:\n\n'
"$extract" score --golden "$work/golden.jsonl" "$work/results.jsonl"
printf '\nTry one yourself:\n\n    %s --schema %s < %s\n' "$extract" $schema "$1"
exit $status
