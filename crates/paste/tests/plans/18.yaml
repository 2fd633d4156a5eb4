- Plan: 
    Node Type: "Sort"
    Parallel Aware: false
    Async Capable: false
    Startup Cost: 754.09
    Total Cost: 754.10
    Plan Rows: 7
    Plan Width: 12
    Actual Startup Time: 14.949
    Actual Total Time: 14.954
    Actual Rows: 7.00
    Actual Loops: 1
    Disabled: false
    Sort Key: 
      - "(sum(i.amount))"
    Sort Method: "quicksort"
    Sort Space Used: 25
    Sort Space Type: "Memory"
    Plans: 
      - Node Type: "Aggregate"
        Strategy: "Hashed"
        Partial Mode: "Simple"
        Parent Relationship: "Outer"
        Parallel Aware: false
        Async Capable: false
        Startup Cost: 753.92
        Total Cost: 753.99
        Plan Rows: 7
        Plan Width: 12
        Actual Startup Time: 14.928
        Actual Total Time: 14.934
        Actual Rows: 7.00
        Actual Loops: 1
        Disabled: false
        Group Key: 
          - "c.region"
        Planned Partitions: 0
        HashAgg Batches: 1
        Peak Memory Usage: 32
        Disk Usage: 0
        Plans: 
          - Node Type: "Hash Join"
            Parent Relationship: "Outer"
            Parallel Aware: false
            Async Capable: false
            Join Type: "Inner"
            Startup Cost: 62.00
            Total Cost: 603.92
            Plan Rows: 30000
            Plan Width: 8
            Actual Startup Time: 0.511
            Actual Total Time: 11.275
            Actual Rows: 30000.00
            Actual Loops: 1
            Disabled: false
            Inner Unique: true
            Hash Cond: "(i.client = c.id)"
            Plans: 
              - Node Type: "Seq Scan"
                Parent Relationship: "Outer"
                Parallel Aware: false
                Async Capable: false
                Relation Name: "invoices"
                Alias: "i"
                Startup Cost: 0.00
                Total Cost: 463.00
                Plan Rows: 30000
                Plan Width: 8
                Actual Startup Time: 0.007
                Actual Total Time: 1.565
                Actual Rows: 30000.00
                Actual Loops: 1
                Disabled: false
              - Node Type: "Hash"
                Parent Relationship: "Inner"
                Parallel Aware: false
                Async Capable: false
                Startup Cost: 37.00
                Total Cost: 37.00
                Plan Rows: 2000
                Plan Width: 8
                Actual Startup Time: 0.498
                Actual Total Time: 0.499
                Actual Rows: 2000.00
                Actual Loops: 1
                Disabled: false
                Hash Buckets: 2048
                Original Hash Buckets: 2048
                Hash Batches: 1
                Original Hash Batches: 1
                Peak Memory Usage: 95
                Plans: 
                  - Node Type: "Seq Scan"
                    Parent Relationship: "Outer"
                    Parallel Aware: false
                    Async Capable: false
                    Relation Name: "clients"
                    Alias: "c"
                    Startup Cost: 0.00
                    Total Cost: 37.00
                    Plan Rows: 2000
                    Plan Width: 8
                    Actual Startup Time: 0.007
                    Actual Total Time: 0.256
                    Actual Rows: 2000.00
                    Actual Loops: 1
                    Disabled: false
  Planning Time: 0.428
  Triggers: 
  Execution Time: 15.017

- Plan: 
    Node Type: "Seq Scan"
    Parallel Aware: false
    Async Capable: false
    Relation Name: "Odd on (cost=1) \"x\""
    Schema: "public"
    Alias: "a b"
    Startup Cost: 0.00
    Total Cost: 1.12
    Plan Rows: 10
    Plan Width: 6
    Actual Startup Time: 0.013
    Actual Total Time: 0.015
    Actual Rows: 10.00
    Actual Loops: 1
    Disabled: false
    Output: 
      - "\"Größe\""
      - "\"time\""
    Filter: "(\"a b\".\"time\" <> 'it''s ->  Sort  (cost=1..2 rows=3 width=4) | <&>'::text)"
    Rows Removed by Filter: 0
  Planning Time: 0.096
  Triggers: 
  Execution Time: 0.029

- Plan: 
    Node Type: "Bitmap Heap Scan"
    Parallel Aware: false
    Async Capable: false
    Relation Name: "invoices"
    Alias: "invoices"
    Startup Cost: 20.51
    Total Cost: 47.33
    Plan Rows: 8
    Plan Width: 12
    Actual Startup Time: 0.150
    Actual Total Time: 0.162
    Actual Rows: 8.00
    Actual Loops: 1
    Disabled: false
    Recheck Cond: "(((amount = 5) AND (client < 40)) OR (id = 7))"
    Rows Removed by Index Recheck: 0
    Exact Heap Blocks: 7
    Lossy Heap Blocks: 0
    Plans: 
      - Node Type: "BitmapOr"
        Parent Relationship: "Outer"
        Parallel Aware: false
        Async Capable: false
        Startup Cost: 20.51
        Total Cost: 20.51
        Plan Rows: 8
        Plan Width: 0
        Actual Startup Time: 0.141
        Actual Total Time: 0.141
        Actual Rows: 0.00
        Actual Loops: 1
        Disabled: false
        Plans: 
          - Node Type: "BitmapAnd"
            Parent Relationship: "Member"
            Parallel Aware: false
            Async Capable: false
            Startup Cost: 16.21
            Total Cost: 16.21
            Plan Rows: 7
            Plan Width: 0
            Actual Startup Time: 0.098
            Actual Total Time: 0.098
            Actual Rows: 0.00
            Actual Loops: 1
            Disabled: false
            Plans: 
              - Node Type: "Bitmap Index Scan"
                Parent Relationship: "Member"
                Parallel Aware: false
                Async Capable: false
                Index Name: "invoices_amount_idx"
                Startup Cost: 0.00
                Total Cost: 6.61
                Plan Rows: 310
                Plan Width: 0
                Actual Startup Time: 0.077
                Actual Total Time: 0.077
                Actual Rows: 310.00
                Actual Loops: 1
                Disabled: false
                Index Cond: "(amount = 5)"
                Index Searches: 1
              - Node Type: "Bitmap Index Scan"
                Parent Relationship: "Member"
                Parallel Aware: false
                Async Capable: false
                Index Name: "invoices_client_idx"
                Startup Cost: 0.00
                Total Cost: 9.34
                Plan Rows: 674
                Plan Width: 0
                Actual Startup Time: 0.015
                Actual Total Time: 0.015
                Actual Rows: 585.00
                Actual Loops: 1
                Disabled: false
                Index Cond: "(client < 40)"
                Index Searches: 1
          - Node Type: "Bitmap Index Scan"
            Parent Relationship: "Member"
            Parallel Aware: false
            Async Capable: false
            Index Name: "invoices_pkey"
            Startup Cost: 0.00
            Total Cost: 4.29
            Plan Rows: 1
            Plan Width: 0
            Actual Startup Time: 0.043
            Actual Total Time: 0.043
            Actual Rows: 1.00
            Actual Loops: 1
            Disabled: false
            Index Cond: "(id = 7)"
            Index Searches: 1
  Planning Time: 0.091
  Triggers: 
  Execution Time: 0.175

- Plan: 
    Node Type: "Aggregate"
    Strategy: "Plain"
    Partial Mode: "Simple"
    Parallel Aware: false
    Async Capable: false
    Startup Cost: 3.34
    Total Cost: 3.35
    Plan Rows: 1
    Plan Width: 4
    Actual Startup Time: 0.027
    Actual Total Time: 0.028
    Actual Rows: 1.00
    Actual Loops: 1
    Disabled: false
    Output: 
      - "max(chain.n)"
    Plans: 
      - Node Type: "Recursive Union"
        Parent Relationship: "InitPlan"
        Subplan Name: "CTE chain"
        Parallel Aware: false
        Async Capable: false
        Startup Cost: 0.00
        Total Cost: 2.64
        Plan Rows: 31
        Plan Width: 4
        Actual Startup Time: 0.002
        Actual Total Time: 0.015
        Actual Rows: 30.00
        Actual Loops: 1
        Disabled: false
        Storage: "Memory"
        Maximum Storage: 33
        Plans: 
          - Node Type: "Result"
            Parent Relationship: "Outer"
            Parallel Aware: false
            Async Capable: false
            Startup Cost: 0.00
            Total Cost: 0.01
            Plan Rows: 1
            Plan Width: 4
            Actual Startup Time: 0.001
            Actual Total Time: 0.001
            Actual Rows: 1.00
            Actual Loops: 1
            Disabled: false
            Output: 
              - "1"
          - Node Type: "WorkTable Scan"
            Parent Relationship: "Inner"
            Parallel Aware: false
            Async Capable: false
            CTE Name: "chain"
            Alias: "chain_1"
            Startup Cost: 0.00
            Total Cost: 0.23
            Plan Rows: 3
            Plan Width: 4
            Actual Startup Time: 0.000
            Actual Total Time: 0.000
            Actual Rows: 0.97
            Actual Loops: 30
            Disabled: false
            Output: 
              - "(chain_1.n + 1)"
            Filter: "(chain_1.n < 30)"
            Rows Removed by Filter: 0
      - Node Type: "CTE Scan"
        Parent Relationship: "Outer"
        Parallel Aware: false
        Async Capable: false
        CTE Name: "chain"
        Alias: "chain"
        Startup Cost: 0.00
        Total Cost: 0.62
        Plan Rows: 31
        Plan Width: 4
        Actual Startup Time: 0.003
        Actual Total Time: 0.021
        Actual Rows: 30.00
        Actual Loops: 1
        Disabled: false
        Output: 
          - "chain.n"
        Storage: "Memory"
        Maximum Storage: 17
  Planning Time: 0.056
  Triggers: 
  Execution Time: 0.046

- Plan: 
    Node Type: "Index Scan"
    Parallel Aware: false
    Async Capable: false
    Scan Direction: "Forward"
    Index Name: "clients_pkey"
    Relation Name: "clients"
    Alias: "c"
    Startup Cost: 2.23
    Total Cost: 17015.49
    Plan Rows: 333
    Plan Width: 8
    Actual Startup Time: 0.073
    Actual Total Time: 0.103
    Actual Rows: 3.00
    Actual Loops: 1
    Disabled: false
    Index Cond: "(id < (InitPlan 3).col1)"
    Rows Removed by Index Recheck: 0
    Filter: "(NOT (ANY (region = (hashed SubPlan 4).col1)))"
    Rows Removed by Filter: 0
    Index Searches: 1
    Plans: 
      - Node Type: "Result"
        Parent Relationship: "InitPlan"
        Subplan Name: "InitPlan 3"
        Parallel Aware: false
        Async Capable: false
        Startup Cost: 0.31
        Total Cost: 0.32
        Plan Rows: 1
        Plan Width: 4
        Actual Startup Time: 0.019
        Actual Total Time: 0.020
        Actual Rows: 1.00
        Actual Loops: 1
        Disabled: false
        Plans: 
          - Node Type: "Limit"
            Parent Relationship: "InitPlan"
            Subplan Name: "InitPlan 2"
            Parallel Aware: false
            Async Capable: false
            Startup Cost: 0.28
            Total Cost: 0.31
            Plan Rows: 1
            Plan Width: 4
            Actual Startup Time: 0.018
            Actual Total Time: 0.018
            Actual Rows: 1.00
            Actual Loops: 1
            Disabled: false
            Plans: 
              - Node Type: "Index Only Scan"
                Parent Relationship: "Outer"
                Parallel Aware: false
                Async Capable: false
                Scan Direction: "Forward"
                Index Name: "clients_pkey"
                Relation Name: "clients"
                Alias: "clients"
                Startup Cost: 0.28
                Total Cost: 62.28
                Plan Rows: 2000
                Plan Width: 4
                Actual Startup Time: 0.016
                Actual Total Time: 0.017
                Actual Rows: 1.00
                Actual Loops: 1
                Disabled: false
                Heap Fetches: 0
                Index Searches: 1
      - Node Type: "Aggregate"
        Strategy: "Plain"
        Partial Mode: "Simple"
        Parent Relationship: "SubPlan"
        Subplan Name: "SubPlan 1"
        Parallel Aware: false
        Async Capable: false
        Startup Cost: 50.98
        Total Cost: 50.99
        Plan Rows: 1
        Plan Width: 4
        Actual Startup Time: 0.020
        Actual Total Time: 0.020
        Actual Rows: 1.00
        Actual Loops: 3
        Disabled: false
        Plans: 
          - Node Type: "Bitmap Heap Scan"
            Parent Relationship: "Outer"
            Parallel Aware: false
            Async Capable: false
            Relation Name: "invoices"
            Alias: "invoices"
            Startup Cost: 4.40
            Total Cost: 50.94
            Plan Rows: 15
            Plan Width: 4
            Actual Startup Time: 0.007
            Actual Total Time: 0.017
            Actual Rows: 15.00
            Actual Loops: 3
            Disabled: false
            Recheck Cond: "(client = c.id)"
            Rows Removed by Index Recheck: 0
            Exact Heap Blocks: 45
            Lossy Heap Blocks: 0
            Plans: 
              - Node Type: "Bitmap Index Scan"
                Parent Relationship: "Outer"
                Parallel Aware: false
                Async Capable: false
                Index Name: "invoices_client_idx"
                Startup Cost: 0.00
                Total Cost: 4.40
                Plan Rows: 15
                Plan Width: 0
                Actual Startup Time: 0.003
                Actual Total Time: 0.003
                Actual Rows: 15.00
                Actual Loops: 3
                Disabled: false
                Index Cond: "(client = c.id)"
                Index Searches: 3
      - Node Type: "Seq Scan"
        Parent Relationship: "SubPlan"
        Subplan Name: "SubPlan 4"
        Parallel Aware: false
        Async Capable: false
        Relation Name: "far1"
        Alias: "far1"
        Startup Cost: 0.00
        Total Cost: 1.62
        Plan Rows: 1
        Plan Width: 4
        Actual Startup Time: 0.006
        Actual Total Time: 0.008
        Actual Rows: 1.00
        Actual Loops: 1
        Disabled: false
        Filter: "(id = 5)"
        Rows Removed by Filter: 49
  Planning Time: 0.174
  Triggers: 
  Execution Time: 0.136

- Plan: 
    Node Type: "Aggregate"
    Strategy: "Mixed"
    Partial Mode: "Simple"
    Parallel Aware: false
    Async Capable: false
    Startup Cost: 0.00
    Total Cost: 92.10
    Plan Rows: 2008
    Plan Width: 16
    Actual Startup Time: 0.705
    Actual Total Time: 0.717
    Actual Rows: 10.00
    Actual Loops: 1
    Disabled: false
    Grouping Sets: 
      - Hash Keys: 
          - ["region"]
      - Hash Keys: 
          - ["(id % 2)"]
      - Group Keys: 
          - []
    Planned Partitions: 0
    HashAgg Batches: 1
    Peak Memory Usage: 105
    Disk Usage: 0
    Plans: 
      - Node Type: "Seq Scan"
        Parent Relationship: "Outer"
        Parallel Aware: false
        Async Capable: false
        Relation Name: "clients"
        Alias: "clients"
        Startup Cost: 0.00
        Total Cost: 42.00
        Plan Rows: 2000
        Plan Width: 8
        Actual Startup Time: 0.005
        Actual Total Time: 0.276
        Actual Rows: 2000.00
        Actual Loops: 1
        Disabled: false
  Planning Time: 0.049
  Triggers: 
  Execution Time: 0.739

- Plan: 
    Node Type: "Limit"
    Parallel Aware: false
    Async Capable: false
    Startup Cost: 25.66
    Total Cost: 70.03
    Plan Rows: 400
    Plan Width: 16
    Actual Startup Time: 0.347
    Actual Total Time: 0.705
    Actual Rows: 400.00
    Actual Loops: 1
    Disabled: false
    Plans: 
      - Node Type: "WindowAgg"
        Parent Relationship: "Outer"
        Parallel Aware: false
        Async Capable: false
        Startup Cost: 25.66
        Total Cost: 3353.08
        Plan Rows: 30000
        Plan Width: 16
        Actual Startup Time: 0.346
        Actual Total Time: 0.677
        Actual Rows: 400.00
        Actual Loops: 1
        Disabled: false
        Window: "w1 AS (ORDER BY amount, client ROWS UNBOUNDED PRECEDING)"
        Storage: "Memory"
        Maximum Storage: 17
        Plans: 
          - Node Type: "Incremental Sort"
            Parent Relationship: "Outer"
            Parallel Aware: false
            Async Capable: false
            Startup Cost: 25.55
            Total Cost: 2828.08
            Plan Rows: 30000
            Plan Width: 8
            Actual Startup Time: 0.342
            Actual Total Time: 0.536
            Actual Rows: 400.00
            Actual Loops: 1
            Disabled: false
            Sort Key: 
              - "amount"
              - "client"
            Presorted Key: 
              - "amount"
            Full-sort Groups: 
              Group Count: 2
              Sort Methods Used: 
                - "quicksort"
              Sort Space Memory: 
                Average Sort Space Used: 26
                Peak Sort Space Used: 26
            Pre-sorted Groups: 
              Group Count: 2
              Sort Methods Used: 
                - "quicksort"
              Sort Space Memory: 
                Average Sort Space Used: 32
                Peak Sort Space Used: 32
            Plans: 
              - Node Type: "Index Scan"
                Parent Relationship: "Outer"
                Parallel Aware: false
                Async Capable: false
                Scan Direction: "Forward"
                Index Name: "invoices_amount_idx"
                Relation Name: "invoices"
                Alias: "invoices"
                Startup Cost: 0.29
                Total Cost: 1210.22
                Plan Rows: 30000
                Plan Width: 8
                Actual Startup Time: 0.050
                Actual Total Time: 0.395
                Actual Rows: 620.00
                Actual Loops: 1
                Disabled: false
                Index Searches: 1
  Planning Time: 0.051
  Triggers: 
  Execution Time: 0.737

- Plan: 
    Node Type: "SetOp"
    Strategy: "Hashed"
    Parallel Aware: false
    Async Capable: false
    Command: "Intersect"
    Startup Cost: 3.25
    Total Cost: 3.27
    Plan Rows: 9
    Plan Width: 4
    Actual Startup Time: 0.026
    Actual Total Time: 0.027
    Actual Rows: 9.00
    Actual Loops: 1
    Disabled: false
    Plans: 
      - Node Type: "Seq Scan"
        Parent Relationship: "Outer"
        Parallel Aware: false
        Async Capable: false
        Relation Name: "far2"
        Alias: "far2"
        Startup Cost: 0.00
        Total Cost: 1.50
        Plan Rows: 50
        Plan Width: 4
        Actual Startup Time: 0.005
        Actual Total Time: 0.009
        Actual Rows: 50.00
        Actual Loops: 1
        Disabled: false
      - Node Type: "Seq Scan"
        Parent Relationship: "Inner"
        Parallel Aware: false
        Async Capable: false
        Relation Name: "far1"
        Alias: "far1"
        Startup Cost: 0.00
        Total Cost: 1.50
        Plan Rows: 50
        Plan Width: 4
        Actual Startup Time: 0.003
        Actual Total Time: 0.006
        Actual Rows: 50.00
        Actual Loops: 1
        Disabled: false
  Planning Time: 0.062
  Triggers: 
  Execution Time: 0.036

- Plan: 
    Node Type: "ProjectSet"
    Parallel Aware: false
    Async Capable: false
    Startup Cost: 0.00
    Total Cost: 0.09
    Plan Rows: 4
    Plan Width: 8
    Actual Startup Time: 0.006
    Actual Total Time: 0.009
    Actual Rows: 4.00
    Actual Loops: 1
    Disabled: false
    Plans: 
      - Node Type: "Nested Loop"
        Parent Relationship: "Outer"
        Parallel Aware: false
        Async Capable: false
        Join Type: "Inner"
        Startup Cost: 0.00
        Total Cost: 0.06
        Plan Rows: 2
        Plan Width: 4
        Actual Startup Time: 0.006
        Actual Total Time: 0.007
        Actual Rows: 2.00
        Actual Loops: 1
        Disabled: false
        Inner Unique: false
        Plans: 
          - Node Type: "Function Scan"
            Parent Relationship: "Outer"
            Parallel Aware: false
            Async Capable: false
            Function Name: "unnest"
            Alias: "unnest"
            Startup Cost: 0.00
            Total Cost: 0.01
            Plan Rows: 1
            Plan Width: 0
            Actual Startup Time: 0.004
            Actual Total Time: 0.004
            Actual Rows: 1.00
            Actual Loops: 1
            Disabled: false
          - Node Type: "Values Scan"
            Parent Relationship: "Inner"
            Parallel Aware: false
            Async Capable: false
            Alias: "*VALUES*"
            Startup Cost: 0.00
            Total Cost: 0.03
            Plan Rows: 2
            Plan Width: 4
            Actual Startup Time: 0.001
            Actual Total Time: 0.001
            Actual Rows: 2.00
            Actual Loops: 1
            Disabled: false
  Planning Time: 0.049
  Triggers: 
  Execution Time: 0.019

- Plan: 
    Node Type: "Hash Join"
    Parallel Aware: false
    Async Capable: false
    Join Type: "Full"
    Startup Cost: 4.04
    Total Cost: 48.55
    Plan Rows: 2000
    Plan Width: 43
    Actual Startup Time: 0.027
    Actual Total Time: 0.397
    Actual Rows: 2000.00
    Actual Loops: 1
    Disabled: false
    Inner Unique: false
    Hash Cond: "(c.id = f.id)"
    Plans: 
      - Node Type: "Seq Scan"
        Parent Relationship: "Outer"
        Parallel Aware: false
        Async Capable: false
        Relation Name: "clients"
        Alias: "c"
        Startup Cost: 0.00
        Total Cost: 37.00
        Plan Rows: 2000
        Plan Width: 35
        Actual Startup Time: 0.004
        Actual Total Time: 0.099
        Actual Rows: 2000.00
        Actual Loops: 1
        Disabled: false
      - Node Type: "Hash"
        Parent Relationship: "Inner"
        Parallel Aware: false
        Async Capable: false
        Startup Cost: 4.03
        Total Cost: 4.03
        Plan Rows: 1
        Plan Width: 12
        Actual Startup Time: 0.019
        Actual Total Time: 0.020
        Actual Rows: 1.00
        Actual Loops: 1
        Disabled: false
        Hash Buckets: 1024
        Original Hash Buckets: 1024
        Hash Batches: 1
        Original Hash Batches: 1
        Peak Memory Usage: 9
        Plans: 
          - Node Type: "Subquery Scan"
            Parent Relationship: "Outer"
            Parallel Aware: false
            Async Capable: false
            Alias: "f"
            Startup Cost: 0.00
            Total Cost: 4.03
            Plan Rows: 1
            Plan Width: 12
            Actual Startup Time: 0.017
            Actual Total Time: 0.018
            Actual Rows: 1.00
            Actual Loops: 1
            Disabled: false
            Plans: 
              - Node Type: "LockRows"
                Parent Relationship: "Subquery"
                Parallel Aware: false
                Async Capable: false
                Startup Cost: 0.00
                Total Cost: 4.02
                Plan Rows: 1
                Plan Width: 18
                Actual Startup Time: 0.016
                Actual Total Time: 0.017
                Actual Rows: 1.00
                Actual Loops: 1
                Disabled: false
                Plans: 
                  - Node Type: "Tid Scan"
                    Parent Relationship: "Outer"
                    Parallel Aware: false
                    Async Capable: false
                    Relation Name: "invoices"
                    Alias: "invoices"
                    Startup Cost: 0.00
                    Total Cost: 4.01
                    Plan Rows: 1
                    Plan Width: 18
                    Actual Startup Time: 0.005
                    Actual Total Time: 0.005
                    Actual Rows: 1.00
                    Actual Loops: 1
                    Disabled: false
                    TID Cond: "(ctid = '(0,1)'::tid)"
  Planning Time: 0.117
  Triggers: 
  Execution Time: 0.488

- Plan: 
    Node Type: "Sort"
    Parallel Aware: false
    Async Capable: false
    Startup Cost: 98.02
    Total Cost: 98.03
    Plan Rows: 1
    Plan Width: 32
    Actual Startup Time: 1.170
    Actual Total Time: 1.170
    Actual Rows: 1.00
    Actual Loops: 1
    Disabled: false
    Output: 
      - "((tags -> 'vip'::text))"
    Sort Key: 
      - "((clients.tags -> 'vip'::text))"
    Sort Method: "quicksort"
    Sort Space Used: 25
    Sort Space Type: "Memory"
    Plans: 
      - Node Type: "Aggregate"
        Strategy: "Hashed"
        Partial Mode: "Simple"
        Parent Relationship: "Outer"
        Parallel Aware: false
        Async Capable: false
        Startup Cost: 98.00
        Total Cost: 98.01
        Plan Rows: 1
        Plan Width: 32
        Actual Startup Time: 1.165
        Actual Total Time: 1.166
        Actual Rows: 1.00
        Actual Loops: 1
        Disabled: false
        Output: 
          - "((tags -> 'vip'::text))"
        Group Key: 
          - "(clients.tags -> 'vip'::text)"
        Planned Partitions: 0
        HashAgg Batches: 1
        Peak Memory Usage: 32
        Disk Usage: 0
        Plans: 
          - Node Type: "Sample Scan"
            Parent Relationship: "Outer"
            Parallel Aware: false
            Async Capable: false
            Relation Name: "clients"
            Schema: "public"
            Alias: "clients"
            Startup Cost: 0.00
            Total Cost: 93.00
            Plan Rows: 2000
            Plan Width: 32
            Actual Startup Time: 0.030
            Actual Total Time: 0.545
            Actual Rows: 2000.00
            Actual Loops: 1
            Disabled: false
            Output: 
              - "(tags -> 'vip'::text)"
            Sampling Method: "system"
            Sampling Parameters: 
              - "'100'::real"
  Planning Time: 0.055
  Triggers: 
  Execution Time: 1.189

- Plan: 
    Node Type: "Limit"
    Parallel Aware: false
    Async Capable: false
    Startup Cost: 200.04
    Total Cost: 201.10
    Plan Rows: 2
    Plan Width: 12
    Actual Startup Time: 2.056
    Actual Total Time: 2.060
    Actual Rows: 2.00
    Actual Loops: 1
    Disabled: false
    Output: 
      - "visits.id"
      - "visits.seconds"
      - "((visits.id % 5))"
    Plans: 
      - Node Type: "Merge Append"
        Parent Relationship: "Outer"
        Parallel Aware: false
        Async Capable: false
        Startup Cost: 200.04
        Total Cost: 206.43
        Plan Rows: 12
        Plan Width: 12
        Actual Startup Time: 2.054
        Actual Total Time: 2.057
        Actual Rows: 2.00
        Actual Loops: 1
        Disabled: false
        Sort Key: 
          - "((visits.id % 5))"
        Subplans Removed: 0
        Plans: 
          - Node Type: "Foreign Scan"
            Operation: "Select"
            Parent Relationship: "Member"
            Parallel Aware: false
            Async Capable: false
            Relation Name: "visits1"
            Schema: "public"
            Alias: "visits_1"
            Startup Cost: 100.00
            Total Cost: 103.23
            Plan Rows: 6
            Plan Width: 12
            Actual Startup Time: 1.155
            Actual Total Time: 1.157
            Actual Rows: 2.00
            Actual Loops: 1
            Disabled: false
            Output: 
              - "visits_1.id"
              - "visits_1.seconds"
              - "(visits_1.id % 5)"
            Remote SQL: "SELECT id, seconds FROM public.far1 WHERE ((seconds = 3)) ORDER BY (id % 5) ASC NULLS LAST"
          - Node Type: "Foreign Scan"
            Operation: "Select"
            Parent Relationship: "Member"
            Parallel Aware: false
            Async Capable: false
            Relation Name: "visits2"
            Schema: "public"
            Alias: "visits_2"
            Startup Cost: 100.00
            Total Cost: 103.01
            Plan Rows: 5
            Plan Width: 12
            Actual Startup Time: 0.884
            Actual Total Time: 0.884
            Actual Rows: 1.00
            Actual Loops: 1
            Disabled: false
            Output: 
              - "visits_2.id"
              - "visits_2.seconds"
              - "(visits_2.id % 5)"
            Remote SQL: "SELECT id, seconds FROM public.far2 WHERE ((seconds = 3)) ORDER BY (id % 5) ASC NULLS LAST"
          - Node Type: "Sort"
            Parent Relationship: "Member"
            Parallel Aware: false
            Async Capable: false
            Startup Cost: 0.01
            Total Cost: 0.02
            Plan Rows: 1
            Plan Width: 12
            Actual Startup Time: 0.013
            Actual Total Time: 0.013
            Actual Rows: 0.00
            Actual Loops: 1
            Disabled: false
            Output: 
              - "visits_3.id"
              - "visits_3.seconds"
              - "((visits_3.id % 5))"
            Sort Key: 
              - "((visits_3.id % 5))"
            Sort Method: "quicksort"
            Sort Space Used: 25
            Sort Space Type: "Memory"
            Plans: 
              - Node Type: "Seq Scan"
                Parent Relationship: "Outer"
                Parallel Aware: false
                Async Capable: false
                Relation Name: "visits3"
                Schema: "public"
                Alias: "visits_3"
                Startup Cost: 0.00
                Total Cost: 0.00
                Plan Rows: 1
                Plan Width: 12
                Actual Startup Time: 0.007
                Actual Total Time: 0.007
                Actual Rows: 0.00
                Actual Loops: 1
                Disabled: false
                Output: 
                  - "visits_3.id"
                  - "visits_3.seconds"
                  - "(visits_3.id % 5)"
                Filter: "(visits_3.seconds = 3)"
                Rows Removed by Filter: 0
  Planning Time: 0.304
  Triggers: 
  Execution Time: 2.586

- Plan: 
    Node Type: "ModifyTable"
    Operation: "Update"
    Parallel Aware: false
    Async Capable: false
    Relation Name: "visits"
    Schema: "public"
    Alias: "visits"
    Startup Cost: 100.00
    Total Cost: 203.94
    Plan Rows: 0
    Plan Width: 0
    Actual Startup Time: 0.935
    Actual Total Time: 0.936
    Actual Rows: 0.00
    Actual Loops: 1
    Disabled: false
    Target Tables: 
      - Relation Name: "visits1"
        Schema: "public"
        Alias: "visits_1"
      - Relation Name: "visits2"
        Schema: "public"
        Alias: "visits_2"
      - Relation Name: "visits3"
        Schema: "public"
        Alias: "visits_3"
    Plans: 
      - Node Type: "Append"
        Parent Relationship: "Outer"
        Parallel Aware: false
        Async Capable: false
        Startup Cost: 100.00
        Total Cost: 203.94
        Plan Rows: 3
        Plan Width: 46
        Actual Startup Time: 0.933
        Actual Total Time: 0.935
        Actual Rows: 0.00
        Actual Loops: 1
        Disabled: false
        Subplans Removed: 0
        Plans: 
          - Node Type: "Foreign Scan"
            Operation: "Update"
            Parent Relationship: "Member"
            Parallel Aware: false
            Async Capable: false
            Relation Name: "visits1"
            Schema: "public"
            Alias: "visits_1"
            Startup Cost: 100.00
            Total Cost: 101.96
            Plan Rows: 1
            Plan Width: 46
            Actual Startup Time: 0.546
            Actual Total Time: 0.547
            Actual Rows: 1.00
            Actual Loops: 1
            Disabled: false
            Remote SQL: "UPDATE public.far1 SET seconds = 1 WHERE (((id % 60) = 1))"
          - Node Type: "Foreign Scan"
            Operation: "Update"
            Parent Relationship: "Member"
            Parallel Aware: false
            Async Capable: false
            Relation Name: "visits2"
            Schema: "public"
            Alias: "visits_2"
            Startup Cost: 100.00
            Total Cost: 101.96
            Plan Rows: 1
            Plan Width: 46
            Actual Startup Time: 0.381
            Actual Total Time: 0.381
            Actual Rows: 1.00
            Actual Loops: 1
            Disabled: false
            Remote SQL: "UPDATE public.far2 SET seconds = 1 WHERE (((id % 60) = 1))"
          - Node Type: "Seq Scan"
            Parent Relationship: "Member"
            Parallel Aware: false
            Async Capable: false
            Relation Name: "visits3"
            Schema: "public"
            Alias: "visits_3"
            Startup Cost: 0.00
            Total Cost: 0.00
            Plan Rows: 1
            Plan Width: 46
            Actual Startup Time: 0.004
            Actual Total Time: 0.004
            Actual Rows: 0.00
            Actual Loops: 1
            Disabled: false
            Output: 
              - "1"
              - "visits_3.tableoid"
              - "visits_3.ctid"
              - "NULL::record"
            Filter: "((visits_3.id % 60) = 1)"
            Rows Removed by Filter: 0
  Planning Time: 0.111
  Triggers: 
  Execution Time: 1.281

- Plan: 
    Node Type: "ModifyTable"
    Operation: "Insert"
    Parallel Aware: false
    Async Capable: false
    Relation Name: "invoices"
    Schema: "public"
    Alias: "invoices"
    Startup Cost: 0.00
    Total Cost: 0.03
    Plan Rows: 0
    Plan Width: 0
    Actual Startup Time: 0.167
    Actual Total Time: 0.167
    Actual Rows: 0.00
    Actual Loops: 1
    Disabled: false
    Conflict Resolution: "UPDATE"
    Conflict Arbiter Indexes: 
      - "invoices_pkey"
    Tuples Inserted: 1
    Conflicting Tuples: 1
    Plans: 
      - Node Type: "Values Scan"
        Parent Relationship: "Outer"
        Parallel Aware: false
        Async Capable: false
        Alias: "*VALUES*"
        Startup Cost: 0.00
        Total Cost: 0.03
        Plan Rows: 2
        Plan Width: 12
        Actual Startup Time: 0.001
        Actual Total Time: 0.003
        Actual Rows: 2.00
        Actual Loops: 1
        Disabled: false
        Output: 
          - "\"*VALUES*\".column1"
          - "\"*VALUES*\".column2"
          - "\"*VALUES*\".column3"
  Planning Time: 0.021
  Triggers: 
    - Trigger Name: "RI_ConstraintTrigger_c_16544"
      Constraint Name: "billed_to"
      Relation: "invoices"
      Time: 0.154
      Calls: 1
  Execution Time: 0.352

- Plan: 
    Node Type: "ModifyTable"
    Operation: "Merge"
    Parallel Aware: false
    Async Capable: false
    Relation Name: "far2"
    Alias: "far2"
    Startup Cost: 2.12
    Total Cost: 4.38
    Plan Rows: 0
    Plan Width: 0
    Actual Startup Time: 0.154
    Actual Total Time: 0.156
    Actual Rows: 0.00
    Actual Loops: 1
    Disabled: false
    Tuples Inserted: 0
    Tuples Updated: 50
    Tuples Deleted: 0
    Tuples Skipped: 0
    Plans: 
      - Node Type: "Hash Join"
        Parent Relationship: "Outer"
        Parallel Aware: false
        Async Capable: false
        Join Type: "Inner"
        Startup Cost: 2.12
        Total Cost: 4.38
        Plan Rows: 50
        Plan Width: 12
        Actual Startup Time: 0.058
        Actual Total Time: 0.079
        Actual Rows: 50.00
        Actual Loops: 1
        Disabled: false
        Inner Unique: false
        Hash Cond: "(far2.id = (far1.id + 50))"
        Plans: 
          - Node Type: "Seq Scan"
            Parent Relationship: "Outer"
            Parallel Aware: false
            Async Capable: false
            Relation Name: "far2"
            Alias: "far2"
            Startup Cost: 0.00
            Total Cost: 1.50
            Plan Rows: 50
            Plan Width: 10
            Actual Startup Time: 0.007
            Actual Total Time: 0.014
            Actual Rows: 50.00
            Actual Loops: 1
            Disabled: false
          - Node Type: "Hash"
            Parent Relationship: "Inner"
            Parallel Aware: false
            Async Capable: false
            Startup Cost: 1.50
            Total Cost: 1.50
            Plan Rows: 50
            Plan Width: 10
            Actual Startup Time: 0.047
            Actual Total Time: 0.047
            Actual Rows: 50.00
            Actual Loops: 1
            Disabled: false
            Hash Buckets: 1024
            Original Hash Buckets: 1024
            Hash Batches: 1
            Original Hash Batches: 1
            Peak Memory Usage: 11
            Plans: 
              - Node Type: "Seq Scan"
                Parent Relationship: "Outer"
                Parallel Aware: false
                Async Capable: false
                Relation Name: "far1"
                Alias: "far1"
                Startup Cost: 0.00
                Total Cost: 1.50
                Plan Rows: 50
                Plan Width: 10
                Actual Startup Time: 0.032
                Actual Total Time: 0.037
                Actual Rows: 50.00
                Actual Loops: 1
                Disabled: false
  Planning Time: 0.089
  Triggers: 
  Execution Time: 0.183

- Plan: 
    Node Type: "Result"
    Parallel Aware: false
    Async Capable: false
    Startup Cost: 0.29
    Total Cost: 8.30
    Plan Rows: 1
    Plan Width: 35
    Actual Startup Time: 0.002
    Actual Total Time: 0.002
    Actual Rows: 0.00
    Actual Loops: 1
    Disabled: false
    One-Time Filter: "(InitPlan 1).col1"
    Plans: 
      - Node Type: "Result"
        Parent Relationship: "InitPlan"
        Subplan Name: "InitPlan 1"
        Parallel Aware: false
        Async Capable: false
        Startup Cost: 0.00
        Total Cost: 0.01
        Plan Rows: 1
        Plan Width: 1
        Actual Startup Time: 0.000
        Actual Total Time: 0.000
        Actual Rows: 1.00
        Actual Loops: 1
        Disabled: false
      - Node Type: "Index Scan"
        Parent Relationship: "Outer"
        Parallel Aware: false
        Async Capable: false
        Scan Direction: "Forward"
        Index Name: "clients_pkey"
        Relation Name: "clients"
        Alias: "clients"
        Startup Cost: 0.29
        Total Cost: 8.30
        Plan Rows: 1
        Plan Width: 35
        Actual Startup Time: 0.000
        Actual Total Time: 0.000
        Actual Rows: 0
        Actual Loops: 0
        Disabled: false
        Index Cond: "(id = 3)"
        Rows Removed by Index Recheck: 0
        Index Searches: 0
  Planning Time: 0.045
  Triggers: 
  Execution Time: 0.013

- Plan: 
    Node Type: "Sort"
    Parallel Aware: false
    Async Capable: false
    Disabled: false
    Sort Key: 
      - "clients.surname"
    Plans: 
      - Node Type: "Merge Join"
        Parent Relationship: "Outer"
        Parallel Aware: false
        Async Capable: false
        Join Type: "Inner"
        Disabled: false
        Inner Unique: false
        Merge Cond: "(clients.id = v.id)"
        Plans: 
          - Node Type: "Index Scan"
            Parent Relationship: "Outer"
            Parallel Aware: false
            Async Capable: false
            Scan Direction: "Forward"
            Index Name: "clients_pkey"
            Relation Name: "clients"
            Alias: "clients"
            Disabled: false
          - Node Type: "Sort"
            Parent Relationship: "Inner"
            Parallel Aware: false
            Async Capable: false
            Disabled: false
            Sort Key: 
              - "v.id"
            Plans: 
              - Node Type: "Append"
                Parent Relationship: "Outer"
                Parallel Aware: false
                Async Capable: false
                Disabled: false
                Subplans Removed: 0
                Plans: 
                  - Node Type: "Foreign Scan"
                    Operation: "Select"
                    Parent Relationship: "Member"
                    Parallel Aware: false
                    Async Capable: true
                    Relation Name: "visits1"
                    Alias: "v_1"
                    Disabled: false
                  - Node Type: "Foreign Scan"
                    Operation: "Select"
                    Parent Relationship: "Member"
                    Parallel Aware: false
                    Async Capable: true
                    Relation Name: "visits2"
                    Alias: "v_2"
                    Disabled: false
                  - Node Type: "Seq Scan"
                    Parent Relationship: "Member"
                    Parallel Aware: false
                    Async Capable: false
                    Relation Name: "visits3"
                    Alias: "v_3"
                    Disabled: false

- Plan: 
    Node Type: "Limit"
    Parallel Aware: false
    Async Capable: false
    Startup Cost: 0.28
    Total Cost: 0.32
    Plan Rows: 1
    Plan Width: 35
    Disabled: false
    Plans: 
      - Node Type: "Index Scan"
        Parent Relationship: "Outer"
        Parallel Aware: false
        Async Capable: false
        Scan Direction: "Backward"
        Index Name: "clients_pkey"
        Relation Name: "clients"
        Alias: "clients"
        Startup Cost: 0.28
        Total Cost: 82.28
        Plan Rows: 2000
        Plan Width: 35
        Disabled: false

- Plan: 
    Node Type: "Aggregate"
    Strategy: "Plain"
    Partial Mode: "Simple"
    Parallel Aware: false
    Async Capable: false
    Startup Cost: 224.76
    Total Cost: 224.77
    Plan Rows: 1
    Plan Width: 8
    Actual Rows: 1.00
    Actual Loops: 1
    Disabled: false
    Plans: 
      - Node Type: "Append"
        Parent Relationship: "Outer"
        Parallel Aware: false
        Async Capable: false
        Startup Cost: 100.00
        Total Cost: 224.50
        Plan Rows: 101
        Plan Width: 0
        Actual Rows: 100.00
        Actual Loops: 1
        Disabled: false
        Subplans Removed: 0
        Plans: 
          - Node Type: "Foreign Scan"
            Operation: "Select"
            Parent Relationship: "Member"
            Parallel Aware: false
            Async Capable: true
            Relation Name: "visits1"
            Alias: "visits_1"
            Startup Cost: 100.00
            Total Cost: 112.00
            Plan Rows: 50
            Plan Width: 0
            Actual Rows: 50.00
            Actual Loops: 1
            Disabled: false
          - Node Type: "Foreign Scan"
            Operation: "Select"
            Parent Relationship: "Member"
            Parallel Aware: false
            Async Capable: true
            Relation Name: "visits2"
            Alias: "visits_2"
            Startup Cost: 100.00
            Total Cost: 112.00
            Plan Rows: 50
            Plan Width: 0
            Actual Rows: 50.00
            Actual Loops: 1
            Disabled: false
          - Node Type: "Seq Scan"
            Parent Relationship: "Member"
            Parallel Aware: false
            Async Capable: false
            Relation Name: "visits3"
            Alias: "visits_3"
            Startup Cost: 0.00
            Total Cost: 0.00
            Plan Rows: 1
            Plan Width: 0
            Actual Rows: 0.00
            Actual Loops: 1
            Disabled: false
  Planning Time: 0.039
  Triggers: 
  Execution Time: 3.139

- Plan: 
    Node Type: "Aggregate"
    Strategy: "Plain"
    Partial Mode: "Simple"
    Parallel Aware: false
    Async Capable: false
    Startup Cost: 1077.02
    Total Cost: 1077.03
    Plan Rows: 1
    Plan Width: 8
    Actual Startup Time: 6.194
    Actual Total Time: 6.197
    Actual Rows: 1.00
    Actual Loops: 1
    Disabled: false
    Plans: 
      - Node Type: "Merge Join"
        Parent Relationship: "Outer"
        Parallel Aware: false
        Async Capable: false
        Join Type: "Right"
        Startup Cost: 0.56
        Total Cost: 1012.74
        Plan Rows: 25710
        Plan Width: 0
        Actual Startup Time: 0.047
        Actual Total Time: 5.085
        Actual Rows: 25671.00
        Actual Loops: 1
        Disabled: false
        Inner Unique: false
        Merge Cond: "(c.id = i.amount)"
        Filter: "(c.region IS DISTINCT FROM 1)"
        Rows Removed by Filter: 4330
        Plans: 
          - Node Type: "Index Scan"
            Parent Relationship: "Outer"
            Parallel Aware: false
            Async Capable: false
            Scan Direction: "Forward"
            Index Name: "clients_pkey"
            Relation Name: "clients"
            Alias: "c"
            Startup Cost: 0.28
            Total Cost: 82.28
            Plan Rows: 2000
            Plan Width: 8
            Actual Startup Time: 0.011
            Actual Total Time: 0.030
            Actual Rows: 97.00
            Actual Loops: 1
            Disabled: false
            Index Searches: 1
          - Node Type: "Index Only Scan"
            Parent Relationship: "Inner"
            Parallel Aware: false
            Async Capable: false
            Scan Direction: "Forward"
            Index Name: "invoices_amount_idx"
            Relation Name: "invoices"
            Alias: "i"
            Startup Cost: 0.29
            Total Cost: 558.29
            Plan Rows: 30000
            Plan Width: 4
            Actual Startup Time: 0.030
            Actual Total Time: 2.182
            Actual Rows: 30001.00
            Actual Loops: 1
            Disabled: false
            Heap Fetches: 217
            Index Searches: 1
  Planning Time: 0.205
  Triggers: 
  Execution Time: 6.239

- Plan: 
    Node Type: "Aggregate"
    Strategy: "Plain"
    Partial Mode: "Simple"
    Parallel Aware: false
    Async Capable: false
    Startup Cost: 3366.18
    Total Cost: 3366.19
    Plan Rows: 1
    Plan Width: 8
    Actual Startup Time: 17.892
    Actual Total Time: 17.895
    Actual Rows: 1.00
    Actual Loops: 1
    Disabled: false
    Plans: 
      - Node Type: "Merge Join"
        Parent Relationship: "Outer"
        Parallel Aware: false
        Async Capable: false
        Join Type: "Inner"
        Startup Cost: 2694.18
        Total Cost: 3291.18
        Plan Rows: 30000
        Plan Width: 0
        Actual Startup Time: 11.683
        Actual Total Time: 16.800
        Actual Rows: 24000.00
        Actual Loops: 1
        Disabled: false
        Inner Unique: false
        Merge Cond: "(c.id = ((i.id % 5)))"
        Plans: 
          - Node Type: "Index Only Scan"
            Parent Relationship: "Outer"
            Parallel Aware: false
            Async Capable: false
            Scan Direction: "Forward"
            Index Name: "clients_pkey"
            Relation Name: "clients"
            Alias: "c"
            Startup Cost: 0.28
            Total Cost: 62.28
            Plan Rows: 2000
            Plan Width: 4
            Actual Startup Time: 0.014
            Actual Total Time: 0.029
            Actual Rows: 5.00
            Actual Loops: 1
            Disabled: false
            Heap Fetches: 0
            Index Searches: 1
          - Node Type: "Sort"
            Parent Relationship: "Inner"
            Parallel Aware: false
            Async Capable: false
            Startup Cost: 2693.90
            Total Cost: 2768.90
            Plan Rows: 30000
            Plan Width: 4
            Actual Startup Time: 10.976
            Actual Total Time: 13.462
            Actual Rows: 30001.00
            Actual Loops: 1
            Disabled: false
            Sort Key: 
              - "((i.id % 5))"
            Sort Method: "quicksort"
            Sort Space Used: 1472
            Sort Space Type: "Memory"
            Plans: 
              - Node Type: "Seq Scan"
                Parent Relationship: "Outer"
                Parallel Aware: false
                Async Capable: false
                Relation Name: "invoices"
                Alias: "i"
                Startup Cost: 0.00
                Total Cost: 463.00
                Plan Rows: 30000
                Plan Width: 4
                Actual Startup Time: 0.013
                Actual Total Time: 2.722
                Actual Rows: 30001.00
                Actual Loops: 1
                Disabled: false
  Planning Time: 0.187
  Triggers: 
  Execution Time: 17.951

- Plan: 
    Node Type: "Aggregate"
    Strategy: "Sorted"
    Partial Mode: "Simple"
    Parallel Aware: false
    Async Capable: false
    Startup Cost: 913580.91
    Total Cost: 1003580.91
    Plan Rows: 4500000
    Plan Width: 12
    Actual Startup Time: 50.855
    Actual Total Time: 64.256
    Actual Rows: 30001.00
    Actual Loops: 1
    Disabled: false
    Group Key: 
      - "((a.id + b.id))"
    Shared Hit Blocks: 326
    Shared Read Blocks: 0
    Shared Dirtied Blocks: 0
    Shared Written Blocks: 0
    Local Hit Blocks: 0
    Local Read Blocks: 0
    Local Dirtied Blocks: 0
    Local Written Blocks: 0
    Temp Read Blocks: 374
    Temp Written Blocks: 426
    Shared I/O Read Time: 0.000
    Shared I/O Write Time: 0.000
    Local I/O Read Time: 0.000
    Local I/O Write Time: 0.000
    Temp I/O Read Time: 1.478
    Temp I/O Write Time: 2.171
    WAL Records: 0
    WAL FPI: 0
    WAL Bytes: 0
    WAL Buffers Full: 0
    Plans: 
      - Node Type: "Sort"
        Parent Relationship: "Outer"
        Parallel Aware: false
        Async Capable: false
        Startup Cost: 913580.91
        Total Cost: 924830.91
        Plan Rows: 4500000
        Plan Width: 4
        Actual Startup Time: 50.840
        Actual Total Time: 53.094
        Actual Rows: 30001.00
        Actual Loops: 1
        Disabled: false
        Sort Key: 
          - "((a.id + b.id))"
        Sort Method: "external merge"
        Sort Space Used: 392
        Sort Space Type: "Disk"
        Shared Hit Blocks: 326
        Shared Read Blocks: 0
        Shared Dirtied Blocks: 0
        Shared Written Blocks: 0
        Local Hit Blocks: 0
        Local Read Blocks: 0
        Local Dirtied Blocks: 0
        Local Written Blocks: 0
        Temp Read Blocks: 374
        Temp Written Blocks: 426
        Shared I/O Read Time: 0.000
        Shared I/O Write Time: 0.000
        Local I/O Read Time: 0.000
        Local I/O Write Time: 0.000
        Temp I/O Read Time: 1.478
        Temp I/O Write Time: 2.171
        WAL Records: 0
        WAL FPI: 0
        WAL Bytes: 0
        WAL Buffers Full: 0
        Plans: 
          - Node Type: "Merge Join"
            Parent Relationship: "Outer"
            Parallel Aware: false
            Async Capable: false
            Join Type: "Inner"
            Startup Cost: 7039.80
            Total Cost: 108664.80
            Plan Rows: 4500000
            Plan Width: 4
            Actual Startup Time: 21.284
            Actual Total Time: 46.265
            Actual Rows: 30001.00
            Actual Loops: 1
            Disabled: false
            Inner Unique: false
            Merge Cond: "(((a.id + 1)) = ((b.id + 1)))"
            Shared Hit Blocks: 326
            Shared Read Blocks: 0
            Shared Dirtied Blocks: 0
            Shared Written Blocks: 0
            Local Hit Blocks: 0
            Local Read Blocks: 0
            Local Dirtied Blocks: 0
            Local Written Blocks: 0
            Temp Read Blocks: 280
            Temp Written Blocks: 322
            Shared I/O Read Time: 0.000
            Shared I/O Write Time: 0.000
            Local I/O Read Time: 0.000
            Local I/O Write Time: 0.000
            Temp I/O Read Time: 1.125
            Temp I/O Write Time: 1.536
            WAL Records: 0
            WAL FPI: 0
            WAL Bytes: 0
            WAL Buffers Full: 0
            Plans: 
              - Node Type: "Sort"
                Parent Relationship: "Outer"
                Parallel Aware: false
                Async Capable: false
                Startup Cost: 3519.90
                Total Cost: 3594.90
                Plan Rows: 30000
                Plan Width: 4
                Actual Startup Time: 13.090
                Actual Total Time: 15.547
                Actual Rows: 30001.00
                Actual Loops: 1
                Disabled: false
                Sort Key: 
                  - "((a.id + 1))"
                Sort Method: "external merge"
                Sort Space Used: 568
                Sort Space Type: "Disk"
                Shared Hit Blocks: 163
                Shared Read Blocks: 0
                Shared Dirtied Blocks: 0
                Shared Written Blocks: 0
                Local Hit Blocks: 0
                Local Read Blocks: 0
                Local Dirtied Blocks: 0
                Local Written Blocks: 0
                Temp Read Blocks: 140
                Temp Written Blocks: 161
                Shared I/O Read Time: 0.000
                Shared I/O Write Time: 0.000
                Local I/O Read Time: 0.000
                Local I/O Write Time: 0.000
                Temp I/O Read Time: 0.665
                Temp I/O Write Time: 0.802
                WAL Records: 0
                WAL FPI: 0
                WAL Bytes: 0
                WAL Buffers Full: 0
                Plans: 
                  - Node Type: "Seq Scan"
                    Parent Relationship: "Outer"
                    Parallel Aware: false
                    Async Capable: false
                    Relation Name: "invoices"
                    Alias: "a"
                    Startup Cost: 0.00
                    Total Cost: 463.00
                    Plan Rows: 30000
                    Plan Width: 4
                    Actual Startup Time: 0.023
                    Actual Total Time: 2.625
                    Actual Rows: 30001.00
                    Actual Loops: 1
                    Disabled: false
                    Shared Hit Blocks: 163
                    Shared Read Blocks: 0
                    Shared Dirtied Blocks: 0
                    Shared Written Blocks: 0
                    Local Hit Blocks: 0
                    Local Read Blocks: 0
                    Local Dirtied Blocks: 0
                    Local Written Blocks: 0
                    Temp Read Blocks: 0
                    Temp Written Blocks: 0
                    Shared I/O Read Time: 0.000
                    Shared I/O Write Time: 0.000
                    Local I/O Read Time: 0.000
                    Local I/O Write Time: 0.000
                    Temp I/O Read Time: 0.000
                    Temp I/O Write Time: 0.000
                    WAL Records: 0
                    WAL FPI: 0
                    WAL Bytes: 0
                    WAL Buffers Full: 0
              - Node Type: "Materialize"
                Parent Relationship: "Inner"
                Parallel Aware: false
                Async Capable: false
                Startup Cost: 3519.90
                Total Cost: 3669.90
                Plan Rows: 30000
                Plan Width: 4
                Actual Startup Time: 8.178
                Actual Total Time: 14.186
                Actual Rows: 30001.00
                Actual Loops: 1
                Disabled: false
                Storage: "Memory"
                Maximum Storage: 17
                Shared Hit Blocks: 163
                Shared Read Blocks: 0
                Shared Dirtied Blocks: 0
                Shared Written Blocks: 0
                Local Hit Blocks: 0
                Local Read Blocks: 0
                Local Dirtied Blocks: 0
                Local Written Blocks: 0
                Temp Read Blocks: 140
                Temp Written Blocks: 161
                Shared I/O Read Time: 0.000
                Shared I/O Write Time: 0.000
                Local I/O Read Time: 0.000
                Local I/O Write Time: 0.000
                Temp I/O Read Time: 0.460
                Temp I/O Write Time: 0.734
                WAL Records: 0
                WAL FPI: 0
                WAL Bytes: 0
                WAL Buffers Full: 0
                Plans: 
                  - Node Type: "Sort"
                    Parent Relationship: "Outer"
                    Parallel Aware: false
                    Async Capable: false
                    Startup Cost: 3519.90
                    Total Cost: 3594.90
                    Plan Rows: 30000
                    Plan Width: 4
                    Actual Startup Time: 8.170
                    Actual Total Time: 10.734
                    Actual Rows: 30001.00
                    Actual Loops: 1
                    Disabled: false
                    Sort Key: 
                      - "((b.id + 1))"
                    Sort Method: "external merge"
                    Sort Space Used: 568
                    Sort Space Type: "Disk"
                    Shared Hit Blocks: 163
                    Shared Read Blocks: 0
                    Shared Dirtied Blocks: 0
                    Shared Written Blocks: 0
                    Local Hit Blocks: 0
                    Local Read Blocks: 0
                    Local Dirtied Blocks: 0
                    Local Written Blocks: 0
                    Temp Read Blocks: 140
                    Temp Written Blocks: 161
                    Shared I/O Read Time: 0.000
                    Shared I/O Write Time: 0.000
                    Local I/O Read Time: 0.000
                    Local I/O Write Time: 0.000
                    Temp I/O Read Time: 0.460
                    Temp I/O Write Time: 0.734
                    WAL Records: 0
                    WAL FPI: 0
                    WAL Bytes: 0
                    WAL Buffers Full: 0
                    Plans: 
                      - Node Type: "Seq Scan"
                        Parent Relationship: "Outer"
                        Parallel Aware: false
                        Async Capable: false
                        Relation Name: "invoices"
                        Alias: "b"
                        Startup Cost: 0.00
                        Total Cost: 463.00
                        Plan Rows: 30000
                        Plan Width: 4
                        Actual Startup Time: 0.026
                        Actual Total Time: 2.234
                        Actual Rows: 30001.00
                        Actual Loops: 1
                        Disabled: false
                        Shared Hit Blocks: 163
                        Shared Read Blocks: 0
                        Shared Dirtied Blocks: 0
                        Shared Written Blocks: 0
                        Local Hit Blocks: 0
                        Local Read Blocks: 0
                        Local Dirtied Blocks: 0
                        Local Written Blocks: 0
                        Temp Read Blocks: 0
                        Temp Written Blocks: 0
                        Shared I/O Read Time: 0.000
                        Shared I/O Write Time: 0.000
                        Local I/O Read Time: 0.000
                        Local I/O Write Time: 0.000
                        Temp I/O Read Time: 0.000
                        Temp I/O Write Time: 0.000
                        WAL Records: 0
                        WAL FPI: 0
                        WAL Bytes: 0
                        WAL Buffers Full: 0
  Settings: 
    jit: "off"
    work_mem: "64kB"
  Planning: 
    Shared Hit Blocks: 0
    Shared Read Blocks: 0
    Shared Dirtied Blocks: 0
    Shared Written Blocks: 0
    Local Hit Blocks: 0
    Local Read Blocks: 0
    Local Dirtied Blocks: 0
    Local Written Blocks: 0
    Temp Read Blocks: 0
    Temp Written Blocks: 0
    Shared I/O Read Time: 0.000
    Shared I/O Write Time: 0.000
    Local I/O Read Time: 0.000
    Local I/O Write Time: 0.000
    Temp I/O Read Time: 0.000
    Temp I/O Write Time: 0.000
  Planning Time: 0.194
  Triggers: 
  Execution Time: 65.924

- Plan: 
    Node Type: "Aggregate"
    Strategy: "Sorted"
    Partial Mode: "Finalize"
    Parallel Aware: false
    Async Capable: false
    Startup Cost: 419.32
    Total Cost: 419.68
    Plan Rows: 7
    Plan Width: 36
    Actual Startup Time: 41.307
    Actual Total Time: 45.432
    Actual Rows: 7.00
    Actual Loops: 1
    Disabled: false
    Output: 
      - "c.region"
      - "avg(i.amount)"
    Group Key: 
      - "c.region"
    Plans: 
      - Node Type: "Gather Merge"
        Parent Relationship: "Outer"
        Parallel Aware: false
        Async Capable: false
        Startup Cost: 419.32
        Total Cost: 419.51
        Plan Rows: 17
        Plan Width: 36
        Actual Startup Time: 41.280
        Actual Total Time: 45.401
        Actual Rows: 14.00
        Actual Loops: 1
        Disabled: false
        Output: 
          - "c.region"
          - "(PARTIAL avg(i.amount))"
        Workers Planned: 2
        Workers Launched: 2
        Plans: 
          - Node Type: "Sort"
            Parent Relationship: "Outer"
            Parallel Aware: false
            Async Capable: false
            Startup Cost: 419.29
            Total Cost: 419.31
            Plan Rows: 7
            Plan Width: 36
            Actual Startup Time: 12.184
            Actual Total Time: 12.191
            Actual Rows: 4.67
            Actual Loops: 3
            Disabled: false
            Output: 
              - "c.region"
              - "(PARTIAL avg(i.amount))"
            Sort Key: 
              - "c.region"
            Sort Method: "quicksort"
            Sort Space Used: 25
            Sort Space Type: "Memory"
            Workers: 
              - Worker Number: 0
                Actual Startup Time: 0.147
                Actual Total Time: 0.148
                Actual Rows: 0.00
                Actual Loops: 1
                Sort Method: "quicksort"
                Sort Space Used: 25
                Sort Space Type: "Memory"
              - Worker Number: 1
                Actual Startup Time: 5.290
                Actual Total Time: 5.295
                Actual Rows: 7.00
                Actual Loops: 1
                Sort Method: "quicksort"
                Sort Space Used: 25
                Sort Space Type: "Memory"
            Plans: 
              - Node Type: "Aggregate"
                Strategy: "Hashed"
                Partial Mode: "Partial"
                Parent Relationship: "Outer"
                Parallel Aware: false
                Async Capable: false
                Startup Cost: 419.13
                Total Cost: 419.20
                Plan Rows: 7
                Plan Width: 36
                Actual Startup Time: 12.142
                Actual Total Time: 12.148
                Actual Rows: 4.67
                Actual Loops: 3
                Disabled: false
                Output: 
                  - "c.region"
                  - "PARTIAL avg(i.amount)"
                Group Key: 
                  - "c.region"
                Planned Partitions: 0
                HashAgg Batches: 1
                Peak Memory Usage: 32
                Disk Usage: 0
                Workers: 
                  - Worker Number: 0
                    Actual Startup Time: 0.091
                    Actual Total Time: 0.092
                    Actual Rows: 0.00
                    Actual Loops: 1
                    HashAgg Batches: 1
                    Peak Memory Usage: 32
                    Disk Usage: 0
                  - Worker Number: 1
                    Actual Startup Time: 5.234
                    Actual Total Time: 5.239
                    Actual Rows: 7.00
                    Actual Loops: 1
                    HashAgg Batches: 1
                    Peak Memory Usage: 32
                    Disk Usage: 0
                Plans: 
                  - Node Type: "Hash Join"
                    Parent Relationship: "Outer"
                    Parallel Aware: true
                    Async Capable: false
                    Join Type: "Inner"
                    Startup Cost: 35.75
                    Total Cost: 356.63
                    Plan Rows: 12500
                    Plan Width: 8
                    Actual Startup Time: 1.195
                    Actual Total Time: 8.981
                    Actual Rows: 10000.33
                    Actual Loops: 3
                    Disabled: false
                    Output: 
                      - "c.region"
                      - "i.amount"
                    Inner Unique: true
                    Hash Cond: "(i.client = c.id)"
                    Workers: 
                      - Worker Number: 0
                        Actual Startup Time: 0.088
                        Actual Total Time: 0.090
                        Actual Rows: 0.00
                        Actual Loops: 1
                      - Worker Number: 1
                        Actual Startup Time: 0.131
                        Actual Total Time: 3.621
                        Actual Rows: 9467.00
                        Actual Loops: 1
                    Plans: 
                      - Node Type: "Seq Scan"
                        Parent Relationship: "Outer"
                        Parallel Aware: true
                        Async Capable: false
                        Relation Name: "invoices"
                        Schema: "public"
                        Alias: "i"
                        Startup Cost: 0.00
                        Total Cost: 288.00
                        Plan Rows: 12500
                        Plan Width: 8
                        Actual Startup Time: 0.013
                        Actual Total Time: 1.095
                        Actual Rows: 15000.50
                        Actual Loops: 2
                        Disabled: false
                        Output: 
                          - "i.id"
                          - "i.client"
                          - "i.amount"
                        Workers: 
                          - Worker Number: 1
                            Actual Startup Time: 0.015
                            Actual Total Time: 0.705
                            Actual Rows: 9467.00
                            Actual Loops: 1
                      - Node Type: "Hash"
                        Parent Relationship: "Inner"
                        Parallel Aware: true
                        Async Capable: false
                        Startup Cost: 25.33
                        Total Cost: 25.33
                        Plan Rows: 833
                        Plan Width: 8
                        Actual Startup Time: 0.918
                        Actual Total Time: 0.919
                        Actual Rows: 666.67
                        Actual Loops: 3
                        Disabled: false
                        Output: 
                          - "c.region"
                          - "c.id"
                        Hash Buckets: 2048
                        Original Hash Buckets: 2048
                        Hash Batches: 1
                        Original Hash Batches: 1
                        Peak Memory Usage: 112
                        Workers: 
                          - Worker Number: 0
                            Actual Startup Time: 0.065
                            Actual Total Time: 0.065
                            Actual Rows: 0.00
                            Actual Loops: 1
                          - Worker Number: 1
                            Actual Startup Time: 0.065
                            Actual Total Time: 0.066
                            Actual Rows: 0.00
                            Actual Loops: 1
                        Plans: 
                          - Node Type: "Seq Scan"
                            Parent Relationship: "Outer"
                            Parallel Aware: true
                            Async Capable: false
                            Relation Name: "clients"
                            Schema: "public"
                            Alias: "c"
                            Startup Cost: 0.00
                            Total Cost: 25.33
                            Plan Rows: 833
                            Plan Width: 8
                            Actual Startup Time: 0.021
                            Actual Total Time: 0.260
                            Actual Rows: 2000.00
                            Actual Loops: 1
                            Disabled: false
                            Output: 
                              - "c.region"
                              - "c.id"
                            Workers: 
  Planning Time: 0.319
  Triggers: 
  Execution Time: 45.516

