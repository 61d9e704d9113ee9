version: 1
rules:
  - name: no-refunds
    tools: issue_refund
    action: deny
