# What Debian's installer would have done, and the agent through which the tests type. $1 names the administrator.
echo station > /etc/hostname
echo '127.0.0.1 localhost station' > /etc/hosts
echo '/dev/vda / ext4 defaults 0 0' > /etc/fstab
systemd-machine-id-setup
useradd --create-home "$1"
echo "$1 ALL=(ALL) NOPASSWD: ALL" > /etc/sudoers.d/administrator

cat > /etc/systemd/system/agent.service <<END
[Unit]
DefaultDependencies=no
After=systemd-remount-fs.service
[Service]
Environment=LANG=C.UTF-8
ExecStart=/usr/bin/python3 -P /srv/present/tests/vm/guest/agent.py $1
StandardError=tty
TTYPath=/dev/ttyS0
[Install]
WantedBy=multi-user.target
END
systemctl enable agent

# Nobody logs in, and these would take the one slow core at each boot.
systemctl mask getty.target systemd-logind.service timers.target e2scrub_reap.service systemd-binfmt.service \
    systemd-random-seed.service dev-hugepages.mount dev-mqueue.mount sys-kernel-debug.mount sys-kernel-tracing.mount \
    sys-fs-fuse-connections.mount sys-kernel-config.mount
