"""Reading a workbook back, as openpyxl has opened it."""

from itertools import takewhile


def contents(book):
    return {sheet.title: list(sheet.values) for sheet in book}


def tables(sheet, *, cells=False):
    """Each table's lines, as dicts by heading. A table starts at a row that is ruled below, and ends at a blank one."""
    rows, found = list(sheet.iter_rows()), []
    for place, row in enumerate(rows):
        if row[0].font.b and row[0].border.bottom and row[0].border.bottom.style:
            lines = takewhile(lambda line: any(cell.value is not None for cell in line), rows[place + 1 :])
            found.append(
                [
                    {top.value: cell if cells else cell.value for top, cell in zip(row, line, strict=True)}
                    for line in lines
                ]
            )
    return found
