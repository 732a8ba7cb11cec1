import pytest

from tests.guides.harness import Guide
from tests.support.notice_board import NoticeBoard


@pytest.mark.slow
def test_the_guide_runs_as_written(site, watcher):
    guide = Guide("follow-a-sites-notices.md", watcher, {"https://hill.example": site.origin})
    college = NoticeBoard(site)
    college.serve()
    guide.run_block()
    college.post("Exam timetable for May", text="Exams begin on 12 May.")
    college.serve()
    guide.run_block()
    college.pages["library"] = college.pages["library"].replace("ten", "twelve")
    college.serve()
    guide.run_block()
    guide.run_block()
    assert guide.blocks == []
