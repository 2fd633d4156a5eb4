- Plan: 
    Node Type: "Custom Scan"
    Custom Plan Provider: "Citus Adaptive"
    Actual Startup Time: 90.0
    Actual Total Time: 91.0
    Actual Rows: 3
    Actual Loops: 1
    Distributed Query: 
      Job: 
        Task Count: 4
        Tasks Shown: "One of 4"
        Tasks: 
          - Node: "host=w port=5432"
            Remote Plan: 
              - Plan: 
                  Node Type: "Seq Scan"
                  Relation Name: "t_1"
                  Alias: "t"
                  Actual Startup Time: 1.0
                  Actual Total Time: 80.0
                  Actual Rows: 1
                  Actual Loops: 1
                Planning Time: 0.1
                Triggers: 
                Execution Time: 81.0

  Planning Time: 1.0
  Triggers: 
  Execution Time: 92.0
