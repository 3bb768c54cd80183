<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-warpsight">
    <comment>Warpsight profile</comment>
    <sub-class-of type="application/vnd.sqlite3"/>
    <icon name="warpsight"/>
    <glob pattern="*.warpsight"/>
    <magic priority="80">
      <match type="string" offset="0" value="SQLite format 3">
        <match type="string" offset="68" value="WRPS"/>
      </match>
    </magic>
  </mime-type>
  <mime-type type="application/x-pytorch-trace">
    <comment>PyTorch profiler trace</comment>
    <icon name="warpsight"/>
    <glob pattern="*.pt.trace.json"/>
    <glob pattern="*.pt.trace.json.gz"/>
  </mime-type>
</mime-info>
