"""A short, seeded share of what `make fuzz` gives each parser."""

from support.parsers import parsers


def test_every_parser_reads_its_examples_and_gives_only_its_own_error_for_damaged_ones(tmp_path):
    for name, parser in parsers(tmp_path).items():
        assert all(map(parser.accepts, parser.examples)), name
        for case in parser.cases(100):
            parser.accepts(case)
