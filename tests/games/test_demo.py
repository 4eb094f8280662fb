import tempfile

from gia_dist.jobs.demo import demo


def test_the_demo_finds_its_bug_and_leaves_no_file(client, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    result = demo(client=client)
    assert result.verdict == "changed"
    assert result.candidate.rtp > result.baseline.rtp + 0.08
    assert any("RTP" in finding.message for finding in result.findings)
    assert result.classifier.auc > 0.6
    assert "bonus symbol" in result.notes[0]
    assert "gia-demo-" not in str(result.to_dict())
    assert not list(tmp_path.glob("gia-demo-*"))
