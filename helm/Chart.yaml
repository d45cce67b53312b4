apiVersion: v2
name: aftercall
description: Turns the finished calls of AI voice agents into dispositions that a dialer can act on.
type: application
version: 0.2.0
appVersion: "0.2.0"
kubeVersion: ">=1.27.0-0"
