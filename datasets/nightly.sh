#!/bin/sh
# nightly.sh PROGRAM FOLDER [OPTION]...: evaluates every set in datasets/ against its baseline.
#
# For each set FOLDER gets SET.jsonl (the records), SET.json, SET.xml (JUnit) and SET.html. The
# first run that exits with 0 becomes SET.baseline.jsonl, and stays so until it is deleted: a baseline
# that moved every night would let accuracy sink in small steps. The options go to `extract eval`.
set -u
extract=$1 folder=$2
shift 2
mkdir -p "$folder" || exit 3

worst=0
for schema in datasets/*/schema.json; do
    set=$(basename "$(dirname "$schema")")
    golden=golden/$set.jsonl out=$folder/$set baseline=
    [ ! -e "$out.baseline.jsonl" ] || baseline=--baseline=$out.baseline.jsonl
    printf '\n== %s\n' "$set"

    records=$out.new.jsonl
    rm -f "$records"
    "$extract" eval --schema "$schema" --golden "$golden" ${baseline:+"$baseline"} --evidence \
        --results "$records" --junit "$out.xml" --json --output "$out.json" "$@" "datasets/$set/docs"
    status=$?
    case $status in
    0) [ -n "$baseline" ] || cp "$records" "$out.baseline.jsonl" || exit 3 ;;
    1 | 4) [ -n "$baseline" ] || echo "$set has no baseline yet, and this failed run is not kept as one" >&2 ;;
    *) exit $status ;;
    esac
    [ $status -le $worst ] || worst=$status

    # The same records again, for people. `eval` has already applied the gates.
    for format in "--format=text" "--format=html"; do
        output=-
        [ $format = --format=text ] || output=$out.html
        "$extract" score --golden "$golden" ${baseline:+"$baseline"} $format --output "$output" "$records"
        status=$?
        [ $status = 0 ] || [ $status = 4 ] || exit $status
    done

    # A run in which every document failed does not replace earlier records.
    if [ ! -e "$out.jsonl" ] || grep -q ',"data":' "$records"; then
        mv "$records" "$out.jsonl" || exit 3
    fi
done
printf '\nReports are in %s\n' "$folder"
exit $worst
