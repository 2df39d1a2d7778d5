from pixhound.indexing.jobs import Job, Jobs


def test_jobs_beyond_one_block_come_back_in_order():
    listed = [Job(b"/a/%d" % number, number, (b"x.xmp",) * (number % 2)) for number in range(9000)]
    jobs = Jobs(listed)
    assert (list(jobs), jobs[4090:4100], len(jobs)) == (listed, listed[4090:4100], 9000)
